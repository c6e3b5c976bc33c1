// What the reader has set, and all that follows from it.
import { eigen, principal } from "./linear.js";
import { minimaAround, minimumNear } from "./minima.js";
import { along, evenStops } from "./numbers.js";
import { objectiveOf } from "./objective.js";
import { limitOf } from "./rates.js";
import { carried, scaledRow, scalingOf, UNSCALED } from "./scaling.js";

export const MOST_STEPS = 5000;
const AHEAD = 150;

export class State {
  constructor(formulas, rules, settings) {
    Object.assign(this, {
      formulas,
      rules,
      settings,
      axis: 0,
      angle: 0,
      turn: 0.4,
      playing: false,
      steps: 0,
    });
    Object.assign(this, {
      rule: rules[0],
      frame: settings.raw,
      start: settings.raw.start,
      alphas: new Map(),
    });
    this.values = settings.sliders.map((slider) => slider.value);
    this.edit(settings.rows, false);
  }

  edit(rows, edited = true) {
    Object.assign(this, { rows, edited, otherStart: null });
    this.bind();
  }

  // A frame is the raw input or the scaled one. The curve stays, and so does α if it suits the new frame.
  rescale(scaled) {
    const { alpha, scaling, start } = this;
    this.frame = scaled ? this.settings.scaled : this.settings.raw;
    this.start = this.otherStart ?? carried(this.formulas.features, this.rows, start, scaling, this.scaling);
    Object.assign(this, { otherStart: start, steps: 0 });
    this.bind();
    if (this.stops[0] <= alpha && alpha <= this.stops.at(-1)) this.setAlpha(alpha);
  }

  get scaled() {
    return this.frame !== this.settings.raw;
  }

  get scaling() {
    return this.scaled ? scalingOf(this.rows, this.frame.centred) : UNSCALED;
  }

  // The mean loss on some rows. With the values of the sliders, the penalty is added.
  objectiveOn(rows, values) {
    const { scaling, settings } = this;
    return objectiveOf(
      this.formulas,
      rows.map((row) => scaledRow(row, scaling)),
      values && [settings.m, ...values],
    );
  }

  // Call after the data, the frame or the penalty changes.
  bind() {
    const { frame, settings } = this;
    const objective = this.objectiveOn(this.rows, this.values);
    const before = settings.follows ? this.minimum : null;
    Object.assign(this, { objective, minima: [] });
    const slid = settings.sliders.some(
      (slider, k) => slider.rule === null && slider.value !== this.values[k],
    );
    const middle = along(frame.window[0], frame.window[1], 1).map((twice) => twice / 2);
    if (frame.minimum && !this.edited && !slid && settings.m === this.rows.length) this.note(frame.minimum);
    else if (settings.seeks) {
      const from = settings.kinked && !settings.sparse ? middle : (before ?? frame.minimum ?? frame.start);
      if (settings.convex || !settings.kinked)
        this.note(minimumNear(objective, from, frame.window, settings));
    }
    if (settings.seeks && !settings.convex)
      minimaAround(objective, frame.window, settings).forEach(this.note, this);
    if (settings.follows) this.start = this.minimum ?? this.start;

    // The window widens about its middle, to keep the minimum and the start in view.
    const half = along(frame.window[1], middle, -1);
    const needs = (point) => point.map((value, k) => Math.abs(value - middle[k]) / half[k]);
    const zoom = Math.max(
      1,
      ...needs(this.minimum ?? middle).map((need) => 1.1 * need),
      ...needs(this.start),
    );
    this.window = [-zoom, zoom].map((t) => along(middle, half, t));

    const hessian = settings.quadratic && this.minimum && objective.hessian?.(this.minimum);
    const axes = hessian ? principal(hessian).filter((axis) => axis.value === 0) : [];
    this.trough = axes[0]?.vector;
    const values = hessian ? eigen(hessian).map((axis) => axis.value) : [];
    this.curvatures = values.slice(0, values.length - axes.length);
    this.retune();
  }

  // Adds a minimum to those that are known, which are kept lowest first.
  note(theta) {
    if (!theta || this.minima.some((known) => this.isNear(theta, known.theta))) return;
    const cost = this.objective.cost(theta);
    this.minima.push({ theta, cost: Math.abs(cost) < 1e-20 * this.frame.rise ? 0 : cost });
    this.minima.sort((a, b) => a.cost - b.cost);
  }

  isNear(theta, other) {
    const [low, high] = this.frame.window;
    return theta.every((value, k) => Math.abs(value - other[k]) < 0.02 * (high[k] - low[k]));
  }

  get minimum() {
    return this.minima?.[0]?.theta ?? null;
  }

  get floor() {
    return this.minima[0]?.cost ?? NaN;
  }

  // Call after the rule or one of its values changes.
  retune() {
    const { rule, curvatures, frame } = this;
    const bounded = rule.linear && curvatures.length > 0;
    this.limit = bounded ? limitOf(rule, curvatures, this.values) : NaN;
    this.best = bounded && rule.plain ? 2 / (curvatures[0] + curvatures.at(-1)) : NaN;
    // The slider reaches past the α at which the rule should fail.
    const guess = rule.plain ? Math.max(3 * frame.largest, this.firstAlpha) : 4 * this.firstAlpha;
    this.stops = evenStops(this.limit ? Math.max(1.25 * this.limit, this.firstAlpha) : guess);
    this.restart();
  }

  get firstAlpha() {
    return (!(this.scaled && this.rule.plain) && this.rule.alpha) || this.frame.alpha;
  }

  // Each rule has its own in each frame.
  get alpha() {
    return this.alphas.get(this.alphaKey) ?? this.firstAlpha;
  }

  get alphaKey() {
    return `${this.rules.indexOf(this.rule)} ${this.scaled}`;
  }

  setAlpha(alpha) {
    this.alphas.set(this.alphaKey, alpha);
    this.restart();
  }

  slide(k, value) {
    this.values[k] = value;
    if (this.settings.sliders[k].rule === null) this.bind();
    else this.retune();
  }

  moveStart(start) {
    Object.assign(this, { start, moved: true, otherStart: null });
    this.restart();
  }

  // The path is worked out again, to the same step.
  restart() {
    const zeros = Array.from({ length: this.rule.state }, () => this.start.map(() => 0));
    Object.assign(this, { path: [this.start], memory: [zeros], ended: false });
    this.costs = [this.objective.cost(this.start)];
    this.goTo(this.steps);
  }

  // What the rule gives after so many steps: the next θ and state, and the value of each of its lines.
  after(steps) {
    const theta = this.path[steps];
    const [gradient, hessian] = [
      this.objective.gradient(theta),
      this.rule.hessian && this.objective.hessian(theta),
    ];
    return this.rule.step(
      this.alpha,
      steps + 1,
      gradient,
      hessian,
      [theta, ...this.memory[steps]],
      this.values,
    );
  }

  // The path runs on past the current step, so that views can show what is coming.
  goTo(step) {
    const { path, costs, objective, settings } = this;
    const wanted = Math.min(step, MOST_STEPS);
    this.horizon = settings.descends
      ? [50, 100, 200, 500, 1000, 2000, MOST_STEPS].find((n) => n >= wanted)
      : 0;
    while (settings.descends && path.length <= Math.max(this.horizon, wanted + AHEAD) && !this.ended) {
      const [theta, ...memory] = this.after(path.length - 1).next;
      const cost = objective.cost(theta);
      this.ended = !(Math.abs(cost) < 1e300);
      if (this.ended) break;
      this.memory.push(memory);
      path.push(theta);
      costs.push(cost);
    }
    this.steps = Math.min(wanted, path.length - 1);
    this.visible = path.slice(0, this.steps + AHEAD + 1);
    this.theta = path[this.steps];
    this.cost = costs[this.steps];
    // Descent may find a valley that the grid has missed.
    const isNew = this.cost < this.floor || (this.isLevel && !this.reached);
    if (isNew && settings.seeks && !settings.convex) {
      this.note(minimumNear(objective, this.theta, this.frame.window, settings, 0.06));
    }
  }

  // The known minimum at which the parameters are, if any.
  get reached() {
    const isHere = ({ theta, cost }) =>
      Math.abs(this.cost - cost) <= 1e-8 * this.frame.rise &&
      (this.settings.convex || this.isNear(this.theta, theta));
    return this.minima.find(isHere);
  }

  // Whether the slope would not change the cost visibly, even across the whole window.
  get isLevel() {
    const [low, high] = this.frame.window;
    const slopes = this.objective.gradient(this.theta);
    return slopes.every((slope, k) => Math.abs(slope) * (high[k] - low[k]) <= 1e-7 * this.frame.rise);
  }

  get overflows() {
    return this.ended && this.steps === this.path.length - 1;
  }

  get finished() {
    return Boolean(this.reached) || this.isLevel || this.overflows || this.steps >= MOST_STEPS;
  }
}
