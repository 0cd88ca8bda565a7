// Pictures are downloaded well ahead and kept in memory, so a trial never waits on the network.

import { patiently } from "./screens.js";

const PICTURES_AHEAD = 40;
const PARALLEL_DOWNLOADS = 3;

export class Preloader {
  #downloads = new Map();
  #lanes = Array.from({ length: PARALLEL_DOWNLOADS }, () => Promise.resolve());

  constructor(session) {
    this.session = session;
  }

  /** Start on the pictures from the next trial onward, and return the promises of their files. */
  fetchAhead() {
    const { answered, boxes } = this.session.state;
    for (const position of this.#downloads.keys()) if (position < answered) this.#downloads.delete(position);
    for (let position = answered; position < Math.min(answered + PICTURES_AHEAD, boxes.length); position++) {
      if (this.#downloads.has(position)) continue;
      const lane = position % PARALLEL_DOWNLOADS;
      this.#lanes[lane] = this.#lanes[lane].then(() => this.session.image(position));
      this.#downloads.set(position, this.#lanes[lane]);
    }
    return [...this.#downloads.values()];
  }

  /** Wait for the pictures ahead, behind a progress bar. */
  async load(display) {
    const downloads = this.fetchAhead();
    display.innerHTML = `<p>Loading the pictures…</p><progress value="0" max="${downloads.length}"></progress>`;
    const bar = display.querySelector("progress");
    for (const download of downloads) {
      await patiently(download);
      bar.value++;
    }
    display.replaceChildren();
  }

  /** The next trial's picture, decoded. */
  async next() {
    return createImageBitmap(await this.fetchAhead()[0]);
  }
}
