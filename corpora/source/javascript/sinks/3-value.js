// Gives the output as the program's value.
(() => {
  /** @type {(emit: (line: string) => void) => any} */
  const program = (emit) => emit("@PROGRAM@");
  let text = "";

  return program((line) => (text += line))?.then(() => text) ?? text;
})();
