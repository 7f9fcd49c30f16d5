// What a reader of the report would find cut off or broken. It runs in the page, in any browser.
const faults = [], width = document.documentElement.clientWidth, all = selector => [...document.querySelectorAll(selector)];
if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");

const range = document.createRange();
for (const element of all("td, th, dt, .heat span, article b")) {
  range.selectNodeContents(element);
  const text = range.getBoundingClientRect(), own = element.getBoundingClientRect();
  if (!text.width || !own.width) continue;
  const isScrolled = element.closest("details") && matchMedia("screen").matches;  // only the whole heat map may be
  const frame = element.closest(".scroll, section").getBoundingClientRect();
  if (!isScrolled && (text.left < frame.left - 1 || text.right > frame.right + 1)) faults.push(`cut: ${element.textContent}`);
  if (!element.closest(".top") && text.width > own.width + 1) faults.push(`too wide for its cell: ${element.textContent}`);
}

for (const label of all(".label")) {
  for (const node of [...label.childNodes].filter(node => node.nodeType === Node.TEXT_NODE)) {
    for (const word of node.data.matchAll(/\p{L}+/gu)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const lines = new Set([...range.getClientRects()].filter(box => box.width).map(box => Math.round(box.top)));
      const goesOn = word.index + word[0].length === node.length && node.nextSibling?.nodeName === "WBR";
      if (lines.size > 1 || goesOn) faults.push(`broken: ${word[0]}`);
    }
  }
}

for (const cell of all(".heat i")) {
  const isScrolled = cell.closest("details") && matchMedia("screen").matches;
  if (!isScrolled && cell.getBoundingClientRect().right > width) faults.push(`off the page: ${cell.title}`);
}
return faults;
