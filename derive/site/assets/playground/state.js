// What the reader has set, and all that follows from it.
import { along, eigen, rounded } from "./numbers.js";
import { bisected, newton, objectiveOf, principal } from "./objective.js";

export const MOST_STEPS = 5000;
const AHEAD = 150;

export class State {
  constructor(formulas, settings) {
    Object.assign(this, { formulas, settings, axis: 0, angle: 0, turn: 0.4, playing: false });
    this.restore();
    this.enter(settings.raw, settings.raw.start);
  }

  restore() {
    Object.assign(this, { x: [...this.settings.x], y: [...this.settings.y], edited: false });
  }

  // A frame is the raw input or the scaled one, with the window and learning rates that suit it.
  enter(frame, start) {
    Object.assign(this, { frame, start, steps: 0 });
    this.bind();
    const sharpest = Math.max(
      ...[start, this.minimum ?? start].map((at) => eigen(this.objective.hessian(at))[0].value),
    );
    // Where curvature says nothing, α is a share of what would cross the window in one step.
    const [low, high] = this.window;
    const crossing = Math.min(
      ...this.objective.gradient(start).map((slope, k) => (high[k] - low[k]) / Math.abs(slope)),
    );
    const guess = sharpest > 0 && !this.settings.kinked ? 2 / sharpest : crossing / 16;
    const limit = guess > 0 && guess < Infinity ? guess : 1;
    // A valley is shown with its zigzag, and a round bowl with steps that shrink.
    const telling = this.best < 0.85 * limit ? 0.4 * this.best : 0.85 * limit;
    const { plain } = this.settings.rule;
    this.alpha = (!(this.scaled && plain) && this.settings.alpha) || rounded(telling, 2);
    // Another rule may bear a larger α than the plain one does.
    const [overLimit, overAlpha] = plain ? [this.settings.quadratic ? 1.25 : 3, 1] : [4, 2.5];
    this.widest = Math.max(overLimit * limit, overAlpha * this.alpha);
    this.restart();
  }

  // Keeps the same curve as the start, where both frames can express it.
  rescale(scaled) {
    const frame = scaled ? this.settings.scaled : this.settings.raw;
    const { carrier } = this.settings.scaled;
    let start = frame.start;
    if (carrier) {
      const [[a, b], [c, d]] = carrier;
      const matrix = scaled
        ? carrier
        : [
            [d, -b],
            [-c, a],
          ].map((row) => row.map((entry) => entry / (a * d - b * c)));
      const carried = matrix.map((row) => row[0] * this.start[0] + row[1] * this.start[1]);
      if (carried.every(Number.isFinite)) start = carried;
    }
    this.enter(frame, start);
  }

  input(x) {
    return (x - this.frame.shift) / this.frame.scale;
  }

  predict(x) {
    return this.formulas.model(...this.theta, this.input(x))[0];
  }

  // Call after the data changes.
  bind() {
    const { frame, settings } = this;
    const objective = objectiveOf(
      this.formulas,
      this.x.map((x) => this.input(x)),
      this.y,
      settings.m,
    );
    const known = !this.edited && settings.m === this.x.length && frame.minimum;
    const minimum =
      known ||
      (settings.kinked
        ? bisected(objective, frame.window)
        : newton(objective, frame.minimum ?? frame.start, frame.window));
    const gentle = minimum && settings.quadratic && principal(objective.hessian(minimum))[1];
    const [high, low] = eigen(objective.hessian(frame.start)).map((axis) => axis.value);
    const bounded = settings.rule.plain && settings.quadratic && high > 0 && minimum;
    // The window widens about its middle, to keep the minimum and the start in view.
    const middle = along(frame.window[0], frame.window[1], 1).map((sum) => sum / 2);
    const half = along(frame.window[1], middle, -1);
    const needs = [minimum ?? middle, this.start].map((point) =>
      point.map((value, k) => Math.abs(value - middle[k]) / half[k]),
    );
    const zoom = Math.max(1, ...needs[0].map((need) => 1.1 * need), ...needs[1]);
    Object.assign(this, { objective, minimum, window: [-zoom, zoom].map((t) => along(middle, half, t)) });
    this.floor = minimum ? objective.cost(minimum) : NaN;
    if (Math.abs(this.floor) < 1e-20 * frame.rise) this.floor = 0;
    this.trough = gentle && gentle.value === 0 ? gentle.vector : null;
    this.limit = bounded ? 2 / high : NaN;
    this.best = bounded ? 2 / (high + (this.trough ? high : low)) : NaN;
    if (bounded) this.widest = Math.max(this.widest, 1.1 * this.limit);
    this.restart();
  }

  // Call after the start or α changes. The path is then worked out again, to the same step.
  restart() {
    this.path = [this.start];
    this.costs = [this.objective.cost(this.start)];
    this.results = [[...this.start, ...Array(2 * this.settings.rule.state).fill(0)]];
    this.ended = false;
    this.goTo(this.steps);
  }

  // What the rule gives after so many steps: θ, its state, and the value of each of its lines.
  after(steps) {
    const theta = this.path[steps];
    const hessian = this.settings.rule.hessian ? this.objective.hessian(theta) : [];
    const gradient = this.objective.gradient(theta);
    return this.formulas.step(this.alpha, steps + 1, ...gradient, ...hessian, ...this.results[steps]);
  }

  // The path runs on past the current step, so that views can show what is coming.
  goTo(step) {
    const { path, costs, objective } = this;
    const wanted = Math.min(step, MOST_STEPS);
    this.horizon = this.settings.descends
      ? [50, 100, 200, 500, 1000, 2000, MOST_STEPS].find((n) => n >= wanted)
      : 0;
    while (path.length <= Math.max(this.horizon, wanted + AHEAD * this.settings.descends) && !this.ended) {
      const result = this.after(path.length - 1);
      const theta = result.slice(0, 2);
      const cost = objective.cost(theta);
      this.ended = !(Math.abs(cost) < 1e300);
      if (this.ended) break;
      this.results.push(result);
      path.push(theta);
      costs.push(cost);
    }
    this.steps = Math.min(wanted, path.length - 1);
    this.visible = path.slice(0, this.steps + AHEAD + 1);
    this.theta = path[this.steps];
    this.cost = costs[this.steps];
  }

  moveStart(start) {
    Object.assign(this, { start, moved: true });
    this.restart();
  }

  get scaled() {
    return this.frame !== this.settings.raw;
  }

  get arrived() {
    return Math.abs(this.cost - this.floor) <= 1e-8 * this.frame.rise;
  }

  get stuck() {
    return this.steps >= MOST_STEPS || (this.ended && this.steps === this.path.length - 1);
  }
}
