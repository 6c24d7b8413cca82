// Runs the Python on its input in Pyodide, as its manual does.
const fs = require("node:fs");
const { need, run } = require("./host.cjs");

run(async () => {
  const source = fs.readFileSync(0, "utf8");

  (await need("pyodide").loadPyodide()).runPython(source);
});
