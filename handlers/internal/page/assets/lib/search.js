// The grammar of a search, which is the server's: see "Searching" in docs/tasks.md.

/**
 * A field that is a list is searched by its singular, as `roles` is by `role:`.
 * @typedef {{texts: (string | undefined)[], fields: object, labels: Record<string, string>}} Findable
 */

/** What is in quotes stays together. The last quote may be missing, as it is while someone types. @param {string} search */
export const wordsOf = (search) =>
  (search.toLowerCase().match(/(?:"[^"]*"?|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', "")).filter(Boolean);

/** Takes a word as a part of a text, or as `key:value` for all of a field or label. @param {Findable} item @param {string} word */
export function hasWord({ texts, fields, labels }, word) {
  if (Object.keys(labels).some((key) => key.toLowerCase() === word)) return true;
  if ([...texts, ...Object.values(labels)].some((value) => value?.toLowerCase().includes(word))) return true;
  if (!word.includes(":")) return false;
  const pairs = [fields, labels].flatMap(Object.entries).flatMap(([key, value]) => {
    if (Array.isArray(value)) return value.map((each) => `${key.replace(/s$/, "")}:${each}`);
    return typeof value === "string" ? `${key}:${value}` : [];
  });
  return pairs.some((pair) => pair.toLowerCase() === word);
}

/** The word that finds just this value. @param {string} key @param {string} value */
export const exactly = (key, value) => [key, value].map((text) => (/\s/.test(text) ? `"${text}"` : text)).join(":");
