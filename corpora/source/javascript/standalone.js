// A source probe as a program, for a target that runs programs. Its options are its arguments.
(function () {
  const node = /** @type {any} */ (globalThis)["process"];
  /** @type {(emit: (line: string) => void, words: string[]) => any} */
  const program = (emit, words) => [emit("@PROGRAM@"), words];

  program((line) => node.stdout.write(line), node.argv.slice(2));
})();
