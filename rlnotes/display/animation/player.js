// Each animation brings this script, and the first to arrive defines the element for them all.
(() => {
  if (customElements.get("rl-player")) return;

  /**
   * @typedef {{drawings: string[], shown: number[], trails: string[], readings: string[][]}} Reel
   * @typedef {{steps: number[], rate: number, panels: Reel[]}} Film
   */

  /** @returns {Promise<Film>} */
  function unpack(/** @type {string} */ text) {
    const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).json();
  }

  /** @returns {any} */
  function part(/** @type {Element} */ parent, /** @type {string} */ selector) {
    return parent.querySelector(selector);
  }

  /** Show a panel at one stop, or at its last if its episode is over. Give its readings. */
  function draw(/** @type {Element} */ panel, /** @type {Reel} */ reel, /** @type {number} */ at) {
    const last = reel.shown.length - 1;
    const stop = Math.min(at, last);
    const trail = reel.trails.slice(0, stop + 1).join("");
    part(panel, ".rl-moving").innerHTML = trail + reel.drawings[reel.shown[stop]];
    panel.querySelectorAll("b").forEach((cell, i) => (cell.textContent = reel.readings[stop][i]));
    const ending = part(panel, ".rl-ending");
    ending.style.visibility = stop === last ? "" : "hidden";
    const said = [...panel.querySelectorAll(".rl-title, .rl-readings > span")];
    return [...said, ...(stop === last ? [ending] : [])].map((each) => each.textContent).join(", ");
  }

  function connect(/** @type {Element} */ root, /** @type {Film} */ { steps, rate, panels }) {
    const [button, scrubber, speed] = ["button", "input", "select"].map((tag) => part(root, tag));
    const boxes = root.querySelectorAll(".rl-panel");
    const last = steps.length - 1;
    let request = 0;

    function show(/** @type {number} */ stop) {
      scrubber.value = stop;
      const said = panels.map((reel, i) => draw(boxes[i], reel, stop));
      scrubber.setAttribute("aria-valuetext", said.join(". "));
    }

    function pause() {
      cancelAnimationFrame(request);
      request = 0;
      button.textContent = "Play";
    }

    function play() {
      if (scrubber.valueAsNumber === last) show(0);
      let time = steps[scrubber.valueAsNumber];
      let before = performance.now();
      function advance(/** @type {number} */ now) {
        // A tab that was hidden carries on from where it was.
        time += (Math.min(now - before, 250) / 1000) * rate * Number(speed.value);
        before = now;
        let stop = scrubber.valueAsNumber;
        while (stop < last && steps[stop + 1] <= time) stop += 1;
        if (stop !== scrubber.valueAsNumber) show(stop);
        if (stop === last || !root.isConnected) pause();
        else request = requestAnimationFrame(advance);
      }
      button.textContent = "Pause";
      request = requestAnimationFrame(advance);
    }

    button.addEventListener("click", () => (request ? pause() : play()));
    scrubber.addEventListener("input", () => {
      pause();
      show(scrubber.valueAsNumber);
    });
    // JupyterLab would take these keys to move between cells. Shift+Enter is still left to it.
    part(root, ".rl-controls").addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      const modified = event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
      if (!modified && /^(Arrow|Page|Home|End|Enter| )/.test(event.key)) event.stopPropagation();
    });
    part(root, ".rl-controls").hidden = false;
    show(0);
  }

  class Player extends HTMLElement {
    /** @type {HTMLImageElement[] | undefined} Held so that they stay loaded, and do not flicker. */
    pictures;
    /** @type {Film | undefined} The published page sets this for an episode that it has played. */
    film;

    async connectedCallback() {
      if (this.pictures || !this.parentElement) return;
      this.pictures = [];
      const root = this.parentElement;
      const film = this.film ?? (await unpack(this.dataset.film ?? ""));
      for (const drawing of film.panels.flatMap((reel) => reel.drawings)) {
        const address = drawing.match(/^<image [^>]*href="(.*?)"/)?.[1];
        if (address) this.pictures.push(Object.assign(new Image(), { src: address }));
      }
      connect(root, film);
    }
  }
  customElements.define("rl-player", Player);
})();
