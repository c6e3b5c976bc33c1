// Something on a plot that moves by mouse, touch or arrow keys.
import { along } from "./numbers.js";
import { SIZE } from "./plot.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// `move` gets the pixel that the reader asks for, and the arrow if a key asked. Returns what places the handle.
export function handle(plot, kind, move) {
  const button = plot.stage.appendChild(document.createElement("button"));
  button.className = `dd-handle ${kind}`;
  let at = [0, 0];
  let grip = null;
  const pointed = (event) => {
    const box = plot.svg.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top].map((value) => (value * SIZE[0]) / box.width);
  };
  const distance = (event) => Math.hypot(...along(at, pointed(event), -1));
  const take = (event) => {
    button.setPointerCapture(event.pointerId);
    button.focus({ preventScroll: true, focusVisible: false });
    grip = along(at, pointed(event), -1);
  };
  plot.handles.push({ distance, take });
  // Handles overlap, so the one that was hit need not be the nearest.
  button.onpointerdown = (event) => {
    event.preventDefault();
    plot.handles.toSorted((a, b) => a.distance(event) - b.distance(event))[0].take(event);
  };
  button.onpointermove = (event) => grip && move(along(pointed(event), grip, 1));
  button.onpointerup = button.onpointercancel = () => (grip = null);
  button.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    move(along(at, arrow, event.shiftKey ? 20 : 4), arrow);
  };
  return (pixel, description) => {
    at = pixel;
    ["--x", "--y"].forEach((name, k) => button.style.setProperty(name, `${(100 * pixel[k]) / SIZE[k]}%`));
    button.setAttribute("aria-label", `${description}. Drag it, or use the arrow keys.`);
  };
}
