// What the hosts of an engine share.
const { createRequire } = require("node:module");
const { Worker } = require("node:worker_threads");

/** The plan's limits, from arguments such as wallMs=2000. @type {Record<string, number | undefined>} */
const limits = Object.fromEntries(process.argv.slice(2).map((word) => word.split("=")).map(([name, value]) => [name, Number(value)]));

const WATCHDOG = `
  const { wallMs, cpuMs, began, spent } = require("node:worker_threads").workerData;

  setInterval(() => {
    const { user, system } = process.cpuUsage(spent);

    if (Date.now() - began >= wallMs || (user + system) / 1000 >= cpuMs)
      process.kill(process.pid, "SIGKILL");
  }, 10);`;

/** From now on, another thread ends the process at its deadline or its CPU time. The job cannot block it. */
function startWatchdog() {
  if (limits.wallMs || limits.cpuMs)
    new Worker(WATCHDOG, { eval: true, workerData: { ...limits, began: Date.now(), spent: process.cpuUsage() } }).unref();
}

/** Loads a package from the current folder or NODE_PATH. @param {string} name @returns {any} */
function need(name) {
  try {
    return createRequire(process.cwd() + "/")(name);
  } catch (error) {
    throw new Error(`${String(error).split("\n")[0]}. To install it here: npm install ${name}`, { cause: error });
  }
}

/** A failure is told with no frame of the host's. @param {() => Promise<void>} job */
function run(job) {
  job().catch((error) => {
    console.error(String(error));
    process.exitCode = 1;
  });
}

module.exports = { limits, need, run, startWatchdog };
