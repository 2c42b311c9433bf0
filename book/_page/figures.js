// The charts and animations of a run. The player is the one that the book's own animations use.

import "../../rlnotes/display/animation/player.js";
import { element } from "./dom.js";
import { group, picture } from "./shapes.js";

/** @import { Animation, Chart, Shape } from "./trying-types" */

const SPEEDS = [
  ["0.25", "¼×"],
  ["0.5", "½×"],
  ["1", "1×"],
  ["2", "2×"],
  ["4", "4×"],
];

/** @param {Chart} output */
export function chart({ panels, caption, alt }) {
  const drawn = panels.map((panel) => {
    const legend = panel.legend.map(({ label, shapes }) =>
      element("span", {}, picture({ size: [30, 12], shapes }), label),
    );
    const key = element("div", { class: "rl-legend", "aria-hidden": "true" }, ...legend);
    return element("div", { class: "rl-plot" }, ...heading(panel.title), key, picture(panel));
  });
  return figure(element("div", { class: "rl-chart" }, ...drawn), caption, alt);
}

/** @param {Animation} output */
export function animation({ panels, film, caption, alt }) {
  const boxes = panels.map((panel, i) => {
    const scene = picture(panel);
    scene.append(group([], { class: "rl-moving" }));
    // Each reading has room for its longest, so that nothing shifts while the episode plays.
    const readings = panel.headings.map((name, column) => {
      const value = element("b");
      const lengths = film.panels[i].readings.map((row) => row[column].length);
      value.style.minWidth = `${Math.max(...lengths)}ch`;
      return element("span", {}, element("small", {}, name), " ", value);
    });
    return element(
      "div",
      { class: "rl-panel" },
      ...heading(panel.title),
      scene,
      element("div", { class: "rl-readings" }, ...readings),
      element("div", { class: "rl-ending" }, panel.ending),
    );
  });

  // The player takes markup, so it gets that of elements which were made here.
  const written = (/** @type {Shape[]} */ shapes) => group(shapes).innerHTML;
  const reels = film.panels.map((reel) => ({
    ...reel,
    drawings: reel.drawings.map(written),
    trails: reel.trails.map(written),
  }));
  const player = document.createElement("rl-player");
  Object.assign(player, { film: { ...film, panels: reels } });
  const parts = [element("div", { class: "rl-panels" }, ...boxes), controls(film.steps), player];
  return figure(element("div", { class: "rl-watch" }, ...parts), caption, alt);
}

/** @param {number[]} steps */
function controls(steps) {
  const options = SPEEDS.map(([value, text]) => element("option", { value }, text));
  const speed = element("select", { "aria-label": "Speed" }, ...options);
  speed.value = "1";
  const range = { type: "range", min: "0", max: String(steps.length - 1), "aria-label": "Step" };
  const play = element("button", { type: "button" }, "Play");
  return element("div", { class: "rl-controls" }, play, element("input", range), speed);
}

/** @param {string} title */
const heading = (title) => (title ? [element("div", { class: "rl-title" }, title)] : []);

/**
 * @param {HTMLElement} content
 * @param {string} caption
 * @param {string} alt
 */
function figure(content, caption, alt) {
  // Inside a result, a screen reader would otherwise be told of every frame.
  const attributes = { class: "rl-figure", "aria-live": "off", "aria-label": alt || "Figure" };
  const made = element("figure", attributes, content);
  const parts = caption.split("`").map((text, i) => (i % 2 ? element("code", {}, text) : text));
  if (caption) made.append(element("figcaption", {}, element("strong", {}, "Figure. "), ...parts));
  return made;
}
