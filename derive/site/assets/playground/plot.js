// A plotting area in SVG, with the marks that every view shares.
import { clamp, mix, shares, ticks, tickText } from "./numbers.js";

export const SIZE = [340, 250];
export const AREA = { left: 56, right: 330, top: 6, bottom: 210 };

function shape(tag, attributes, parent) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

// Path data through pixels, broken wherever one is undefined.
export function outline(pixels) {
  let pen = "M";
  return pixels
    .map((pixel) => {
      const drawn = pixel.every(Number.isFinite);
      const text = drawn
        ? pen + pixel.map((value) => Math.round(10 * clamp(value, -1e5, 1e5)) / 10).join(" ")
        : "";
      pen = drawn ? "L" : "M";
      return text;
    })
    .join("");
}

export class Plot {
  constructor(view) {
    this.title = view.querySelector("b");
    this.handles = [];
    this.stage = view.appendChild(document.createElement("div"));
    this.stage.className = "dd-stage";
    this.svg = shape("svg", { viewBox: `0 0 ${SIZE.join(" ")}`, role: "img" }, this.stage);
  }

  // Starts a drawing with no axes, whose coordinates are pixels.
  clear(description) {
    this.svg.replaceChildren();
    this.svg.setAttribute("aria-label", description);
    this.inside = this.svg;
  }

  // Starts a drawing with axes. Each has a name and limits, and may have its own ticks and their text.
  axes(description, across, up) {
    const { left, right, top, bottom } = AREA;
    this.clear(description);
    this.limits = [across.limits, up.limits];
    let frame = `M${left} ${top}V${bottom}H${right}`;
    for (const value of across.ticks ?? ticks(across.limits)) {
      const [x] = this.pixel([value, 0]);
      frame += `M${x} ${bottom}v3`;
      this.text([Math.min(x, right - 4), bottom + 16], (across.text ?? tickText)(value), "dd-tick");
    }
    for (const value of up.ticks ?? ticks(up.limits)) {
      const [, y] = this.pixel([0, value]);
      frame += `M${left} ${y}h-3`;
      this.text([left - 5, y + 4], (up.text ?? tickText)(value), "dd-tick", "end");
    }
    this.path(frame, "dd-axis");
    const short = (name, most) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);
    this.text([(left + right) / 2, bottom + 34], short(across.name, 38));
    const name = this.text([13, (top + bottom) / 2], short(up.name, 28));
    if (up.name.length > 2) name.setAttribute("transform", `rotate(-90 13 ${(top + bottom) / 2})`);
    const [width, height] = [right - left, bottom - top];
    const style = `width:${width}px;height:${height}px`;
    this.inside = shape(
      "svg",
      { x: left, y: top, width, height, style, viewBox: `${left} ${top} ${width} ${height}` },
      this.svg,
    );
  }

  pixel(point) {
    const [u, v] = point.map(
      (value, k) => (value - this.limits[k][0]) / (this.limits[k][1] - this.limits[k][0]),
    );
    return [mix(AREA.left, AREA.right, u), mix(AREA.bottom, AREA.top, v)];
  }

  // The point at a pixel, kept inside the axes.
  point([x, y]) {
    const parts = [(x - AREA.left) / (AREA.right - AREA.left), (AREA.bottom - y) / (AREA.bottom - AREA.top)];
    return parts.map((share, k) => mix(...this.limits[k], clamp(share, 0, 1)));
  }

  path(d, kind) {
    return shape("path", { d, class: kind }, this.inside);
  }

  // A button that lies on the plot.
  action(words, act) {
    const button = this.stage.appendChild(document.createElement("button"));
    return Object.assign(button, { className: "dd-action", textContent: words, onclick: act });
  }

  // A regular polygon around each pixel. With many sides it is a ring.
  marks(pixels, sides, radius, kind) {
    const angles = shares(sides).map((share) => 2 * Math.PI * share);
    const polygon = ([x, y]) =>
      outline(angles.map((a) => [x + radius * Math.sin(a), y - radius * Math.cos(a)]));
    this.path(pixels.map(polygon).join(""), kind);
  }

  line(points, kind) {
    this.path(outline(points.map((point) => this.pixel(point))), kind);
  }

  dots(pixels, kind) {
    this.path(pixels.map((pixel) => outline([pixel, pixel])).join(""), kind);
  }

  star([x, y]) {
    const tip = (_, k) => [
      x + (k % 2 ? 3.4 : 8) * Math.sin((k * Math.PI) / 5),
      y - (k % 2 ? 3.4 : 8) * Math.cos((k * Math.PI) / 5),
    ];
    this.path(outline(Array.from({ length: 11 }, tip)), "dd-star");
  }

  text([x, y], words, kind = "", anchor = "middle") {
    const element = shape("text", { x, y, class: kind, "text-anchor": anchor }, this.svg);
    element.textContent = words;
    return element;
  }

  // Names a pixel, above it or below, without leaving the plotting area.
  label([x, y], words, kind, below = false, aside = 0) {
    if (!(x >= AREA.left - 1 && x <= AREA.right + 1 && y >= AREA.top - 1 && y <= AREA.bottom + 1)) return;
    const half = 3.4 * words.length + 4;
    const under = y < AREA.top + 24 || (below && y < AREA.bottom - 26);
    this.text(
      [clamp(x + aside, AREA.left + half, AREA.right - half), y + (under ? 22 : -13)],
      words,
      `dd-label ${kind}`,
    );
  }
}
