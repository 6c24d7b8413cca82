// Gives the output as the program's value.
(function () {
  /** @type {(emit: (line: string) => void) => any} */
  const program = (emit) => emit("@PROGRAM@");
  let text = "";

  return program((line) => (text += line))?.then(() => text) ?? text;
})();
