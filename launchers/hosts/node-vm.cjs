// Runs the JavaScript on its input in node:vm, with a function to print handed in.
const fs = require("node:fs");
const vm = require("node:vm");

vm.runInNewContext(fs.readFileSync(0, "utf8"), { print: console.log });
