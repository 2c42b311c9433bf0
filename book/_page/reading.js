// The script of a page that has no editor.

import { countInContents } from "./contents.js";
import { panel } from "./panel.js";
import { facts } from "./site.js";

countInContents();
if (facts.isFront) document.querySelector("article > section")?.append(panel());
