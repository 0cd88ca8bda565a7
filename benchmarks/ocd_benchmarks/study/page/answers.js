// The three ways to answer: a typed word, yes or no, and a click on the picture.

import { escaped } from "./screens.js";

const KEYS = { y: "yes", n: "no" };

export const nameFields = ({ timing, max_characters, caption }) => `
  <label for="answer">What ${timing ? "was" : "is"} in the box? Type one word.</label>
  <input id="answer" type="text" dir="auto" maxlength="${max_characters}"
    spellcheck="false" autocapitalize="off" autocorrect="off">
  <small>Press Enter to go on · ${escaped(caption)}</small>`;

export const yesNoFields = ({ question, caption }) => `
  <span>${escaped(question)}</span>
  <div class="buttons">
    <button class="jspsych-btn" value="yes">Yes</button><button class="jspsych-btn" value="no">No</button>
  </div>
  <small>Click, or press Y or N · ${escaped(caption)}</small>`;

export function typedAnswer(form) {
  const input = form.querySelector("input");
  input.focus();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const answer = input.value.replace(/[\p{Cc}\p{Cs}]/gu, " ").trim();
      if (answer) resolve(answer);
    });
  });
}

export async function yesOrNo(form) {
  const listening = new AbortController();
  const answer = await new Promise((resolve) => {
    const onKey = ({ key, repeat, ctrlKey, metaKey }) => {
      const word = KEYS[key.toLowerCase()];
      if (word && !(repeat || ctrlKey || metaKey) && form.isConnected) resolve(word);
    };
    addEventListener("keydown", onKey, { signal: listening.signal });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(event.submitter.value);
    });
  });
  listening.abort();
  return answer;
}

/** Resolves to the click's x and y, as shares of the picture. */
export function clickedPoint(form, canvas, question) {
  form.innerHTML = `<span>${escaped(question)} <b>Click on it.</b></span>`;
  return new Promise((resolve) => {
    canvas.addEventListener("click", ({ clientX, clientY, detail }) => {
      const { left, top, width, height } = canvas.getBoundingClientRect();
      const shares = [(clientX - left) / width, (clientY - top) / height];
      const endsDoubleClickOnYes = detail > 1;
      if (!endsDoubleClickOnYes) resolve(shares.map((share) => Math.min(Math.max(share, 0), 1)));
    });
  });
}
