// Prints on the console, which may be a variable of the host's wrapper.
/* global console */
(() => {
  /** @type {(emit: (line: string) => void) => any} */
  const program = (emit) => emit("@PROGRAM@");

  // @ts-expect-error: the language alone has none
  return program((line) => console.log(line))?.then(() => {});
})();
