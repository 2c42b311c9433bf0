// Make SVG from shapes that Python has sent. They can set only geometry, colours and text.

/** @import { Shape } from "./trying-types" */

const SVG = "http://www.w3.org/2000/svg";
const TAGS = new Set(["path", "polygon", "circle", "text"]);
const NAMES = /^(d|points|c?[xy]|r|fill|opacity|font-size|stroke(-width|-dasharray)?)$/;
const VALUES = /^[\w#., +-]*$/; // with no brackets, a colour cannot be an address

/**
 * @param {Shape[]} shapes
 * @param {Record<string, string>} attributes The page's own.
 */
export function group(shapes, attributes = {}, tag = "g") {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const [tag, given, text] of shapes.filter(([tag]) => TAGS.has(tag))) {
    const shape = made.appendChild(document.createElementNS(SVG, tag));
    for (const [name, value] of Object.entries(given)) {
      if (NAMES.test(name) && VALUES.test(value)) shape.setAttribute(name, value);
    }
    shape.textContent = text;
  }
  return made;
}

/**
 * @param {{size: number[], shapes: Shape[], description?: string}} drawing
 */
export function picture({ size: [width, height], shapes, description }) {
  /** @type {Record<string, string>} */
  const role = description ? { role: "img", "aria-label": description } : { "aria-hidden": "true" };
  return group(shapes, { viewBox: `0 0 ${width} ${height}`, class: "rl-drawn", ...role }, "svg");
}
