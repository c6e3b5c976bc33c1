// The buttons and sliders. Those that a playground lacks are passed over.
import { placeAmong, powerBelow, roundedDown, roundedTo, written } from "./numbers.js";
import { statusText } from "./status.js";

// Playing starts slowly enough to follow, and speeds up with the count of steps.
function player(root, state, redraw) {
  let frame;
  const stop = () => {
    cancelAnimationFrame(frame);
    state.playing = false;
  };
  const play = () => {
    if (state.finished) state.goTo(0);
    let [due, before] = [1, null];
    const tick = (now) => {
      due += (Math.min(now - (before ?? now), 100) / 1000) * (4 + state.steps / 2);
      before = now;
      if (due >= 1) {
        state.goTo(state.steps + Math.floor(due));
        due %= 1;
        state.playing = root.isConnected && !state.finished;
        redraw();
      }
      if (state.playing) frame = requestAnimationFrame(tick);
    };
    state.playing = true;
    frame = requestAnimationFrame(tick);
  };
  return { play, stop };
}

// Each slider's value, what sets that, and either its stops or its even range.
function slidersOf(state) {
  const { alpha, limit, rule, start, window, settings } = state;
  const sliders = {
    alpha: {
      stops: state.stops,
      value: alpha,
      set: (value) => state.setAlpha(value),
      hidden: !rule.hasAlpha,
    },
    angle: {
      range: { max: 180 },
      value: state.angle,
      set: (value) => (state.angle = value),
      text: `${state.angle}°`,
    },
  };
  if (alpha === limit) sliders.alpha.text = written(roundedDown(alpha));
  settings.sliders.forEach((slider, k) => {
    const hidden = slider.rule !== null && state.rules[slider.rule] !== rule;
    sliders[`value${k}`] = {
      stops: slider.stops,
      value: state.values[k],
      set: (v) => state.slide(k, v),
      hidden,
    };
  });
  start.slice(0, 2).forEach((value, k) => {
    const [low, high] = window.map((corner) => corner[k]);
    const unit = powerBelow((high - low) / 80);
    const range = { min: roundedTo(low + unit / 2, unit), max: roundedTo(high - unit / 2, unit), step: unit };
    const set = (chosen) => state.moveStart(state.start.map((old, n) => (n === k ? chosen : old)));
    sliders[`theta${k}`] = { range, value, set };
  });
  return sliders;
}

export function controls(root, state, redraw, shown) {
  const find = (selector) => root.querySelector(selector) ?? document.createElement("input");
  const button = (name) => find(`[data-do=${name}]`);
  const { play, stop } = player(root, state, redraw);
  const advance = (step) => (stop(), state.goTo(step));
  const clicks = {
    play: () => (state.playing ? stop() : play()),
    step: () => advance(state.steps + 1),
    leap: () => advance(state.steps + 100),
    reset: () => (state.settings.descends ? advance(0) : state.moveStart(state.frame.start)),
    best: () => state.setAlpha(state.best),
    limit: () => state.setAlpha(state.limit),
    solve: () => state.moveStart(state.minimum),
    along0: () => (state.axis = 0),
    along1: () => (state.axis = 1),
  };
  state.rules.forEach((rule, k) => (clicks[`rule${k}`] = () => ((state.rule = rule), state.retune())));
  for (const [name, act] of Object.entries(clicks)) button(name).onclick = () => (act(), redraw());
  const scaling = find("input[name=scaled]");
  scaling.oninput = () => (stop(), state.rescale(scaling.checked), redraw());
  if (!state.settings.scaled) scaling.parentNode?.remove();

  return () => {
    const sliders = slidersOf(state);
    for (const input of root.querySelectorAll("input[type=range]")) {
      const { stops, range, value, set, hidden = false, text = written(value) } = sliders[input.name];
      Object.assign(input, range ?? { max: stops.length - 1 });
      input.value = range ? value : placeAmong(stops, value);
      input.oninput = () => (set(range ? input.valueAsNumber : stops[input.value]), redraw());
      input.setAttribute("aria-valuetext", text);
      input.closest(".dd-slider").hidden = hidden;
      find(`output[name=${input.name}]`).textContent = text;
    }
    for (const [name, value] of Object.entries({ best: state.best, limit: roundedDown(state.limit) })) {
      const share = placeAmong(state.stops, state[name] || 0) / (state.stops.length - 1);
      Object.assign(button(name), { textContent: value ? `${name} ${written(value)}` : "", hidden: !value });
      button(name).style.setProperty("--at", share);
      button(name).classList.toggle("dd-early", share < 0.5);
    }
    [0, 1].forEach((k) => button(`along${k}`).setAttribute("aria-pressed", state.axis === k));
    state.rules.forEach((rule, k) => button(`rule${k}`).setAttribute("aria-pressed", state.rule === rule));
    button("play").textContent = state.playing ? "Pause" : "Play";
    button("solve").disabled = !state.minimum;
    scaling.checked = state.scaled;
    const status = find("[role=status]");
    status.setAttribute("aria-live", state.playing ? "off" : "polite");
    status.textContent = statusText(state);
    status.hidden = shown.has("model") && shown.size === 1;
  };
}
