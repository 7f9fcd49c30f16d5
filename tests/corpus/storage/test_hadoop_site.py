import pytest

from bayesmill import BayesmillError
from bayesmill.corpus.storage.hadoop_site import default_file_system, site_properties


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))

    def write(name, body, prologue=""):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        root = '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
        (tmp_path / name).write_text(f"{prologue}{root}{body}</configuration>")

    return write


def entry(name, value, more=""):
    return f"<property><name>{name}</name><value>{value}</value>{more}</property>"


def test_includes_fallbacks_and_variables(site, monkeypatch):
    monkeypatch.setenv("PORT", "9")
    fallback = f'<xi:include href="none.xml"><xi:fallback>{entry("host", "nn")}</xi:fallback></xi:include>'
    site("core-site.xml", entry("fs.defaultFS", "file:///") + '<xi:include href="more/a.xml"/>' + fallback)
    site("more/a.xml", '<xi:include href="b.xml"/>')
    site("more/b.xml", entry("fs.defaultFS", "\n hdfs://${host}:${env.PORT}${env.NO_SUCH:-000}/ "))
    assert default_file_system() == "hdfs://nn:9000"


def test_entities_and_final_values(site, tmp_path):
    (tmp_path / "part.xml").write_text(entry("a", "first", "<final>true</final>") + entry("b", "first"))
    site("core-site.xml", "&part;", '<!DOCTYPE configuration [<!ENTITY part SYSTEM "part.xml">]>')
    site("hdfs-site.xml", entry("a", "second") + entry("b", "${user.name}"))
    assert site_properties() == {"a": "first", "b": "${user.name}"}


@pytest.mark.parametrize("body", ['<xi:include href="none.xml"/>', '<xi:include href="core-site.xml"/>', "<open>"])
def test_a_broken_file_is_named(site, body):
    site("core-site.xml", body)
    with pytest.raises(BayesmillError, match=r"core-site\.xml"):
        site_properties()
