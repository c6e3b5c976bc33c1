// Copies the TeX of an equation, or of all the steps of a derivation.
// Instant navigation runs this again for each page, in the same window, so only the first run listens.
if (!window.deriveCopy) {
  window.deriveCopy = async ({ target }) => {
    if (!target.matches(".dd-copy")) return;
    const [first, ...steps] = [...target.parentNode.querySelectorAll("annotation")].map((note) => note.textContent);
    const tex = steps.length ? `\\begin{aligned}\n${first} &${steps.join(" \\\\\n&")}\n\\end{aligned}` : first;
    try {
      await window.navigator.clipboard.writeText(tex);
      target.dataset.copied = "";
      target.onblur = target.onpointerleave = () => delete target.dataset.copied;
    } catch {
      window.prompt("The TeX:", tex);
    }
  };
  document.addEventListener("click", window.deriveCopy);
}
