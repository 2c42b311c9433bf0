// Make elements. Strings become text, and never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * @param {string} name
 * @param {() => void} press
 */
export function button(name, press) {
  const made = element("button", { type: "button", class: "rl-button" }, name);
  made.addEventListener("click", press);
  return made;
}

/**
 * Set an element's text only if it differs, or a screen reader would say it again.
 * @param {Element} box
 * @param {string} text
 */
export function say(box, text) {
  if (box.textContent !== text) box.textContent = text;
}

/**
 * @param {string} filename
 * @param {unknown} data
 */
export function downloadJson(filename, data) {
  const file = new Blob([`${JSON.stringify(data, null, 1)}\n`], {
    type: "application/octet-stream",
  });
  element("a", { href: URL.createObjectURL(file), download: filename }).click();
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
