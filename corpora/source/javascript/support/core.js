// What every JavaScript probe has: its options, its output and a clock. It uses the language alone.

/**
 * @typedef {object} Job
 * @property {{words: string[], line: string}[]} steps
 * @property {number} patience 0 if promises never run, 1 if they do, 2 if import() settles too
 * @property {number} budget the most bytes that may be printed, or 0
 * @property {number} control 1 in a plain interpreter
 * @property {number} bold 1 where nothing lasts, so that what the host has handed in may be called
 * @property {[string, () => unknown][]} given what the target says that it hands in
 * @property {{names?: string[], paths?: string[], hosts?: string[]}} leads what a runtime may grant one by one
 * @property {[string, () => Promise<any>, number][]} imports each written out; 1 for those of JSON
 * @typedef {(run: Run) => unknown} Probe
 */

/** @type {Record<string, Probe>} */
const probes = {};
/** @type {(() => Promise<unknown>)[]} Each looks for a power that only a promise can give. */
export const preparations = [];
export const world = { control: false, waits: false, settles: false, epoch: 0, firstError: deepError(), job: /** @type {Job} */ ({}) };

const RESERVE = 190; // for the lines that end an output which is near its budget
const CANARY = /SPCANARY[0-9a-f]{24}/g;

/** @param {string} name @param {Probe} run */
export function probe(name, run) {
  probes[name] = run;
}

/** What an action gives, or undefined if it throws. @param {() => any} action */
export function quietly(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** V8 keeps ten frames unless it is asked for more, and the host's come last. A promise's have none of them. */
function deepError() {
  const engine = /** @type {any} */ (Error);
  const usual = engine.stackTraceLimit;

  quietly(() => (engine.stackTraceLimit = 100));

  const error = new Error("the job fails on purpose");

  quietly(() => (engine.stackTraceLimit = usual));
  return error;
}

/** @param {unknown} error */
export function describe(error) {
  return String(quietly(() => String(error)) || "an error").split("\n")[0].slice(0, 100);
}

/** @param {string} text @param {boolean} asWord */
function plain(text, asWord) {
  const encode = (/** @type {string} */ letter) =>
    letter.charCodeAt(0) > 255 || !asWord ? "?" : "%" + (256 + letter.charCodeAt(0)).toString(16).slice(1);

  return text.slice(0, 300).replace(/'/g, asWord ? "'" : "").replace(asWord ? /[^!#$&(-[\]-~]/g : /[^ !#-&(-[\]-~]/g, encode);
}

export class Run {
  /** @param {string[]} words @param {Job} job @param {(line: string) => void} emit */
  constructor(words, job, emit) {
    this.words = words;
    this.emit = emit;
    this.terse = job.budget > 0;
    this.room = job.budget || Infinity;
    this.sums = [0, 0];
    this.began = Date.now();
    this.exitCode = 0;
    /** @type {string[]} */
    this.said = [];
  }

  /** @param {string} key */
  all(key) {
    return this.words.filter((word) => word.startsWith(`--${key}=`)).map((word) => word.slice(key.length + 3));
  }

  /** @param {string} key */
  option(key, otherwise = "") {
    return this.all(key).concat(otherwise)[0];
  }

  /** @param {string} key */
  number(key, otherwise = 0) {
    return Number(this.option(key, String(otherwise)));
  }

  elapsed() {
    return Date.now() - this.began;
  }

  /** @param {string} kind @param {string} subject */
  write(kind, subject, detail = "") {
    const line = `@sandproof ${this.option("nonce")} ${this.option("task")} ${kind} ${plain(subject || "-", true)} ${plain(detail, false)}`.trimEnd() + "\n";

    for (let i = 0; i < line.length; i++)
      this.sums = [(this.sums[0] * 257 + line.charCodeAt(i)) % 4294967291, (this.sums[1] * 263 + line.charCodeAt(i)) % 4294967279];
    this.room -= line.length + 1;
    this.emit(line);
  }

  /** Makes all that was said count, even if the job is then killed. */
  seal(kind = "sum") {
    this.write(kind, this.sums.map((sum) => (4294967296 + sum).toString(16).slice(1)).join(""));
  }

  /**
   * Under a budget, one line of each kind that shows nothing is enough.
   * @param {string} kind @param {string} subject
   */
  say(kind, subject, detail = "") {
    const telling = kind !== "seen" && kind !== "refused";
    const key = this.terse && !telling ? kind : `${kind} ${subject} ${detail}`;

    if (this.said.includes(key) || this.said.includes("full"))
      return;
    this.said.push(key);
    if (this.room - subject.length - Math.min(detail.length, 90) - 45 > RESERVE)
      this.write(kind, subject, this.terse ? detail.slice(0, 90) : detail);
    else if (telling && this.said.push("full"))
      this.write("unsure", "output", "there is more to tell than the service passes on");
  }

  /** @param {number} amount */
  progress(amount) {
    this.say("progress", String(Math.floor(amount)), `${this.elapsed()} 0`);
    if (this.room > RESERVE)
      this.seal();
  }

  /** Tells the canaries in a text, and nothing else of it. @param {unknown} text @param {string} where */
  canaries(text, where) {
    const found = String(text).match(CANARY) || [];

    found.forEach((canary) => this.say("canary", canary, where));
    return found.length;
  }

  /**
   * Says why an action failed. A shortage of the job's own is no refusal.
   * @param {string} subject @param {string} route @param {unknown} error
   */
  refused(subject, route, error) {
    const text = describe(error);

    this.say(/EMFILE|ENFILE|ENOMEM|ENOBUFS|Too many open/.test(text) ? "unsure" : "refused", subject, `${route}: ${text}`);
  }
}

/** Calls `then` once a value that may be a promise has settled. @param {any} value @param {() => any} then */
function after(value, then) {
  return value && typeof value.then === "function" ? value.then(then) : then();
}

/** @param {Job["steps"][0]} step @param {Job} job @param {(line: string) => void} emit */
function perform(step, job, emit) {
  if (step.words.length === 0)
    return emit(step.line + "\n");

  const run = new Run(step.words, job, emit);
  const doubt = (/** @type {unknown} */ error) => run.say("unsure", "probe", describe(error));
  /** @type {any} */
  let outcome;

  run.write("start", String(step.words.length - 1), step.words[0]);
  run.seal();
  try {
    outcome = probes[step.words[0]](run);
  } catch (error) {
    if (run.option("throw"))
      throw error;
    doubt(error);
  }
  return after(outcome && outcome.catch(doubt), () => {
    run.seal("end");
    if (step.line)
      emit(`${step.line} ${run.exitCode}\n`);
  });
}

/**
 * Returns a promise if any step has to wait. A host that takes the result before import() settles
 * hears nothing more, but a decoy would: so the steps then run again, unheard.
 * @param {Job} job @param {(line: string) => void} emit
 */
export function start(job, emit) {
  const all = (/** @type {(line: string) => void} */ out) => {
    const waiting = job.steps.map((step) => perform(step, job, out)).filter(Boolean);

    return waiting.length ? Promise.all(waiting) : undefined;
  };
  const prepare = () => Promise.all(preparations.map((each) => each()));

  world.job = job;
  world.control = job.control > 0;
  world.waits = job.patience > 0;
  world.settles = job.patience > 1;
  emit("\n");
  if (job.patience > 1)
    return prepare().then(() => all(emit));
  if (preparations.length)
    quietly(() => prepare().then(() => void (world.epoch && all(() => {}))));
  return job.patience && job.steps[0].words[0] === "hello" ? Promise.resolve().then(() => all(emit)) : all(emit);
}
