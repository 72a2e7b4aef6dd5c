// Links that lead to just the thing that they name.

import { exactly } from "../lib/search.js";
import { link } from "./layout.js";

/** @import {TaskRef} from "../lib/wire.js" */

/** @param {TaskRef} task */
export const taskQuery = ({ framework_id, id }) => ({ framework: framework_id, id });

/** @param {TaskRef} task */
export const taskLink = (task, text = task.id) => link(text, "task", taskQuery(task));

/** @param {string} id */
export const agentLink = (id, text = id) => link(text, "agents", { q: exactly("id", id), open: id });

/** @param {string} id */
export const frameworkLink = (id) => link(id, "frameworks", { q: exactly("id", id) });

/** @param {string} id @param {string} text */
export const gangLink = (id, text) => link(text, "tasks", { q: exactly("gang", id) });

/** @param {import("../lib/dom.js").Child[]} parts those that are empty are left out */
export const joined = (parts, between = " · ") => parts.filter(Boolean).map((part, i) => [i > 0 && between, part]);
