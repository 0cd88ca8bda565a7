// The participant's link, what their browser remembers, and every call to the server.

const ID_PARAMETERS = ["prolific_pid", "workerid", "participant"];
const MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE";
const MAX_LINK_PARAMETERS = 12;
const MAX_LINK_CHARACTERS = 128;
const REQUEST_TIMEOUT_MS = 20_000;
const DOWNLOAD_TIMEOUT_MS = 180_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
const HOPELESS = [400, 409];
const OUR_HEADER = "X-Study";

/** A reason to stop, in words for the participant. `exit` is "declined" or "turned_away" if they cannot take part. */
export class Refusal extends Error {
  constructor(message, { status, exit } = {}) {
    super(message);
    this.status = status;
    this.exit = exit;
  }
}

/** Call the server until it answers. Whatever a proxy or a network's login page says in its place is an outage. */
export async function request(path, { token, body, binary = false } = {}) {
  for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, LONGEST_RETRY_MS)) {
    try {
      const response = await fetch(path, {
        method: body ? "POST" : "GET",
        headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(binary ? DOWNLOAD_TIMEOUT_MS : REQUEST_TIMEOUT_MS),
      });
      const { status } = response;
      if (response.headers.has(OUR_HEADER) && status < 500) {
        if (response.ok) return await (binary ? response.blob() : response.json());
        throw new Refusal((await response.json()).error, { status, exit: status === 403 ? "turned_away" : null });
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    await new Promise((resume) => setTimeout(resume, wait));
  }
}

/** The parameters of the page's address. Their names match in any letter case. */
export class Link {
  constructor(query) {
    this.entries = [...new URLSearchParams(query)];
    this.participant = ID_PARAMETERS.map((name) => this.get(name)).find(Boolean) ?? "";
    this.isMTurkPreview = this.get("assignmentid") === MTURK_PREVIEW;
  }

  get(name) {
    return this.entries.find(([key]) => key.toLowerCase() === name)?.[1].trim();
  }

  forServer() {
    const shorten = (text) => [...text].slice(0, MAX_LINK_CHARACTERS).join("");
    return Object.fromEntries(this.entries.slice(0, MAX_LINK_PARAMETERS).map((pair) => pair.map(shorten)));
  }
}

/** One participant's session. Its token and any unsent answer outlive a reload. */
export class Session {
  /** Boxes and questions by position, the number answered, and at the end the completion code; null before consent. */
  state = null;
  #tab = randomHex(8);

  constructor(study, link) {
    this.study = study;
    this.link = link;
    this.isPreview = link.participant.toLowerCase().startsWith(study.preview_prefix);
    this.isScripted = Boolean(navigator.webdriver);
    try {
      this.participant = this.isPreview ? this.#previewId() : link.participant;
      this.prefix = `ocd-study/${study.id}/${this.participant.toLowerCase()}/`;
      this.token = this.recall("token") ?? randomHex(32);
      this.remember("token", this.token);
      this.remember("tab", this.#tab);
    } catch {
      throw new Refusal("This study needs to keep its place in your browser. Please allow site data and reload.");
    }
  }

  /** Rejects once the link is opened in another tab, which takes over. */
  untilTakenOver() {
    return new Promise((_, reject) => addEventListener("storage", () => this.#isTakenOver && reject(takenOver())));
  }

  get #isTakenOver() {
    return this.recall("tab") !== this.#tab;
  }

  /** A preview lasts while its tab and the texts do, so that one link can show the study again and again. */
  #previewId() {
    const id = sessionStorage.getItem(this.#previewKey) ?? `${this.link.participant.slice(0, 50)}.${randomHex(4)}`;
    sessionStorage.setItem(this.#previewKey, id);
    return id;
  }

  get #previewKey() {
    return `ocd-study/${this.study.id}/${this.study.texts_sha256}/${this.link.participant}`;
  }

  close() {
    if (this.isPreview) sessionStorage.removeItem(this.#previewKey);
  }

  recall(name) {
    return JSON.parse(localStorage.getItem(this.prefix + name));
  }

  remember(name, value) {
    localStorage.setItem(this.prefix + name, JSON.stringify(value));
  }

  async resume() {
    if (!this.recall("consented")) return;
    try {
      this.state = await request("api/session", { token: this.token });
    } catch (error) {
      if (error.status === 401) return;
      throw error;
    }
    const unsent = this.recall("unsent");
    if (unsent) await this.submit(unsent);
  }

  async join() {
    this.remember("consented", true);
    const body = {
      participant: this.participant,
      link: this.link.forServer(),
      scripted: this.isScripted,
      consent_sha256: this.study.consent_sha256,
    };
    this.state = await request("api/session", { token: this.token, body });
  }

  /** Tell the server that the next picture is about to be shown. It counts showings, from any tab or browser. */
  announceShowing() {
    if (this.#isTakenOver) throw takenOver();
    const body = { position: this.state.answered, key: randomHex(8) };
    return request("api/showings", { token: this.token, body });
  }

  /** The answer is kept until the server has it, or has said that it never can be stored. */
  async submit(answer) {
    this.remember("unsent", answer);
    try {
      Object.assign(this.state, await request("api/answers", { token: this.token, body: answer }));
    } catch (error) {
      if (HOPELESS.includes(error.status)) this.remember("unsent", null);
      throw error;
    }
    this.remember("unsent", null);
  }

  image(position) {
    return request(`api/images/${position}`, { token: this.token, binary: true });
  }
}

const takenOver = () => new Refusal("The study is now open in another tab. Please go on there, and close this one.");

function randomHex(length) {
  const bytes = crypto.getRandomValues(new Uint8Array(length));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
