// The buttons and sliders. Those that a playground lacks are passed over.
import { rounded, written } from "./numbers.js";
import { statusText } from "./status.js";

// Playing starts slowly enough to follow, and speeds up with the count of steps.
function player(root, state, redraw) {
  let frame;
  const stop = () => {
    cancelAnimationFrame(frame);
    state.playing = false;
  };
  const play = () => {
    if (state.arrived || state.stuck) state.goTo(0);
    let [due, before] = [1, null];
    const tick = (now) => {
      due += (Math.min(now - (before ?? now), 100) / 1000) * (4 + state.steps / 2);
      before = now;
      if (due >= 1) {
        state.goTo(state.steps + Math.floor(due));
        due %= 1;
        state.playing = root.isConnected && !state.arrived && !state.stuck;
        redraw();
      }
      if (state.playing) frame = requestAnimationFrame(tick);
    };
    state.playing = true;
    frame = requestAnimationFrame(tick);
  };
  return { play, stop };
}

// A printed bound is rounded down, so that every α below it does converge.
function roundedDown(value) {
  const unit = 10 ** (Math.floor(Math.log10(value)) - 3);
  return Math.floor((value / unit) * (1 + 1e-12)) * unit;
}

export function controls(root, state, redraw, shown) {
  const find = (selector) => root.querySelector(selector) ?? document.createElement("input");
  const [button, input] = [(name) => find(`[data-do=${name}]`), (name) => find(`input[name=${name}]`)];
  const { play, stop } = player(root, state, redraw);
  const advance = (step) => (stop(), state.goTo(step));
  const setAlpha = (alpha) => ((state.alpha = alpha), state.restart());
  const setTheta = (k) => (slider) =>
    state.moveStart(state.start.map((value, n) => (n === k ? slider.valueAsNumber : value)));
  const clicks = {
    play: () => (state.playing ? stop() : play()),
    step: () => advance(state.steps + 1),
    leap: () => advance(state.steps + 100),
    reset: () => (state.settings.descends ? advance(0) : state.moveStart(state.frame.start)),
    best: () => setAlpha(state.best),
    limit: () => setAlpha(state.limit),
    solve: () => state.moveStart(state.minimum),
    restore: () => (state.restore(), state.bind()),
    along0: () => (state.axis = 0),
    along1: () => (state.axis = 1),
  };
  const inputs = {
    alpha: (slider) => setAlpha(rounded((state.widest * slider.value) / slider.max, 3)),
    scaled: (box) => (stop(), state.rescale(box.checked)),
    angle: (slider) => (state.angle = slider.valueAsNumber),
    theta0: setTheta(0),
    theta1: setTheta(1),
  };
  for (const [name, act] of Object.entries(clicks)) button(name).onclick = () => (act(), redraw());
  for (const [name, act] of Object.entries(inputs))
    input(name).oninput = (event) => (act(event.target), redraw());

  const show = (name, value, text) => {
    input(name).value = value;
    input(name).setAttribute("aria-valuetext", text);
    find(`output[name=${name}]`).textContent = text;
  };
  return () => {
    show(
      "alpha",
      (input("alpha").max * state.alpha) / state.widest,
      written(state.alpha === state.limit ? roundedDown(state.alpha) : state.alpha),
    );
    show("angle", state.angle, `${state.angle}°`);
    state.start.forEach((value, k) => {
      const [low, high] = state.window.map((corner) => corner[k]);
      const step = Number(`1e${Math.floor(Math.log10((high - low) / 80))}`);
      const [min, max] = [Math.ceil(low / step), Math.floor(high / step)].map((count) =>
        rounded(count * step, 12),
      );
      Object.assign(input(`theta${k}`), { min, max, step });
      show(`theta${k}`, value, written(value));
      button(`along${k}`).setAttribute("aria-pressed", state.axis === k);
    });
    for (const [name, value] of Object.entries({ best: state.best, limit: roundedDown(state.limit) })) {
      find(`[data-do=${name}] span`).textContent = written(value);
      button(name).hidden = !value;
      button(name).style.setProperty("--at", state[name] / state.widest);
      button(name).classList.toggle("dd-early", state[name] < 0.5 * state.widest);
    }
    button("play").textContent = state.playing ? "Pause" : "Play";
    button("solve").disabled = !state.minimum;
    button("restore").hidden = !state.edited;
    Object.assign(input("scaled"), { checked: state.scaled, disabled: !state.settings.scaled });
    const status = find("[role=status]");
    status.setAttribute("aria-live", state.playing ? "off" : "polite");
    status.textContent = shown.has("model") && shown.size === 1 ? "" : statusText(state);
  };
}
