// A formula that cannot break, and is a little too wide for the screen, is set smaller. A longer one scrolls.
{
  const SMALLEST = 0.7;
  const shrink = (line) => {
    line.style.removeProperty("--dd-fit");
    const share = (line.clientWidth - 30) / (line.scrollWidth - 30); // Its indent does not shrink.
    if (share < 1 && share >= SMALLEST) line.style.setProperty("--dd-fit", share);
  };
  // What holds the lines changes its width when the window does, and when a fold opens.
  const widths = new WeakMap();
  const observer = new window.ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      if (widths.get(target) === contentRect.width) continue;
      widths.set(target, contentRect.width);
      requestAnimationFrame(() => target.querySelectorAll(".dd-line").forEach(shrink));
    }
  });
  const watch = async () => {
    await document.fonts.ready;
    for (const holder of document.querySelectorAll(".dd-equations, .dd-chain")) observer.observe(holder);
  };
  if (document.readyState === "complete") requestAnimationFrame(watch);
  else window.addEventListener("load", watch, { once: true });
}
