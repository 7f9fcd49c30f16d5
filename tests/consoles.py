"""Stops a program as its user would. On Windows `terminate` kills, and only a console can ask a program to stop."""

import subprocess
import sys

OWN_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # as Popen's creationflags, for a program to be stopped
_PRESS_CTRL_C = """
import ctypes, sys
windows = ctypes.windll.kernel32
windows.FreeConsole()
assert windows.AttachConsole(int(sys.argv[1]))
windows.SetConsoleCtrlHandler(None, True)
assert windows.GenerateConsoleCtrlEvent(0, 0)
"""


def stop(process):
    if sys.platform != "win32":
        process.terminate()
    elif process.poll() is None:
        subprocess.run([sys.executable, "-S", "-c", _PRESS_CTRL_C, str(process.pid)], check=True)
