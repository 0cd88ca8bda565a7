// Screens that are only text, a form or buttons.

const PROLIFIC = "https://app.prolific.com/submissions";
const PATIENCE_MS = 2000;

export function escaped(text) {
  return String(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const text = (html) => `<div class="text">${html}</div>`;

/** A jsPsych plugin that waits for `work(display)`. */
class Step {
  static info = {
    name: "step",
    version: "1.0.0",
    parameters: { work: { type: jsPsychModule.ParameterType.FUNCTION, default: undefined } },
    data: {},
  };

  async trial(display, { work }) {
    await work(display);
    return {};
  }
}

export const step = (work) => ({ type: Step, work });

/** Show text above buttons, and resolve to the index of the one pressed. Enter or space presses a lone button. */
export function choice(display, html, ...labels) {
  const row = labels.map((label) => `<button class="jspsych-btn">${label}</button>`).join("");
  display.innerHTML = `${text(html)}<div class="buttons">${row}</div>`;
  const buttons = [...display.querySelectorAll(".buttons button")];
  if (buttons.length === 1) buttons[0].focus({ preventScroll: true });
  return new Promise((resolve) => {
    buttons.forEach((button, index) => {
      // A key that is still held from the last screen must not skip this one.
      button.addEventListener("keydown", (event) => event.repeat && event.preventDefault());
      button.addEventListener("click", () => {
        display.replaceChildren();
        resolve(index);
      });
    });
  });
}

/** Show a form, and resolve to it once it is validly submitted. */
export function submitted(display, html) {
  display.innerHTML = `<form>${html}</form>`;
  const form = display.querySelector("form");
  form.querySelector("input").focus();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      form.remove();
      resolve(form);
    });
  });
}

/** Wait for the server, and say so if that takes long. No trial runs meanwhile, so the banner never covers one. */
export async function patiently(promise) {
  const banner = document.getElementById("offline") ?? {};
  const timer = setTimeout(() => (banner.hidden = false), PATIENCE_MS);
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    banner.hidden = true;
  }
}

export function enterFullScreen() {
  // An embedded page may be refused; the picture then fits the window.
  return document.documentElement.requestFullscreen?.().catch(() => {});
}

/** Replace everything with a last screen. Whatever was running is cut off from the page. */
export function stop(html) {
  if (document.fullscreenElement) document.exitFullscreen();
  document.body.innerHTML = `<main id="study" class="jspsych-display-element">
    <div class="jspsych-content-wrapper"><div class="jspsych-content">${html}</div></div></main>`;
}

export function farewell(study, link, code) {
  const shown = `<p>Your completion code is</p><p class="code">${escaped(code)}</p>`;
  return text(study.texts.debrief) + shown + (backToProlific(link, code) || backToMTurk(study, link, code));
}

/** Without a code, Prolific's way for someone who did not take part is to return their submission. */
export function backToProlific(link, code) {
  if (!link.get("prolific_pid")) return "";
  const address = code ? `${PROLIFIC}/complete?cc=${encodeURIComponent(code)}` : PROLIFIC;
  const advice = code ? "" : text("<p>Please return your submission on Prolific. That is not a rejection.</p>");
  return `${advice}<a class="jspsych-btn" href="${escaped(address)}">Return to Prolific</a>`;
}

function backToMTurk(study, link, code) {
  const site = link.get("turksubmitto")?.replace(/\/$/, "");
  if (!study.mturk_sites.includes(site)) return "";
  return `<form method="post" action="${escaped(site)}/mturk/externalSubmit">
    <input type="hidden" name="assignmentId" value="${escaped(link.get("assignmentid") ?? "")}">
    <input type="hidden" name="completionCode" value="${escaped(code)}">
    <button class="jspsych-btn">Submit the HIT</button></form>`;
}
