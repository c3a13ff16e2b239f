// An exported review has all its parts already, so there is nothing to load.

import { watchFiles } from "./files.js";
import { watchPlace } from "./place.js";
import { watchSelection } from "./selection.js";

watchFiles();
watchSelection();
watchPlace();
