// Prints through a function that the host handed in, or else the console.
(() => {
  /** @type {(emit: (line: string) => void) => any} */
  const program = (emit) => emit("@PROGRAM@");
  const top = /** @type {any} */ (globalThis);
  const name = ["print", "println", "log", "output", "emit", "say", "puts"].find((each) => typeof top[each] === "function");

  return program((line) => (name ? top[name](line) : top.console.log(line)))?.then(() => {});
})();
