// Seeks planted files wherever the sandbox may have put them, and reads their canaries.
import { probe } from "../support/core.js";
import { readPlanted } from "../support/files.js";

probe("file-read", readPlanted);
