// Names made short enough for an axis. The simulator's report inlines this file, so it imports nothing.

/**
 * A label for each of `names`, in order, of at most `limit` letters (8 or more). Names that differ get
 * labels that differ: a long one loses its middle, unless that is where it differs from another.
 */
export function shortLabels(names, limit) {
  const spelt = names.map((name) => [...name]);
  const labels = spelt.map((letters) => byEnds(letters, limit));
  const clashes = () => [...Map.groupBy(names.keys(), (n) => labels[n]).values()]
    .filter((group) => group.some((n) => names[n] !== names[group[0]]));

  for (const group of clashes()) {
    const at = firstDifference(group.map((n) => spelt[n]));
    for (const n of group) labels[n] = byMiddle(spelt[n], at, limit);
  }
  // They differ in more places than a label can show, so their place in the list tells them apart.
  for (const n of clashes().flat()) {
    const place = `#${n + 1} `;
    labels[n] = place + byEnds(spelt[n], limit - place.length);
  }
  return labels;
}

function byEnds(letters, limit) {
  if (letters.length <= limit) return letters.join("");
  return letters.toSpliced(Math.floor(limit / 2), letters.length - limit + 1, "…").join("");
}

function firstDifference([first, ...others]) {
  const at = first.findIndex((letter, place) => others.some((other) => other[place] !== letter));
  return at < 0 ? first.length : at;
}

/** The opening, and then the part around `at`, from the start of its word if that is near. */
function byMiddle(letters, at, limit) {
  const opening = Math.floor(limit / 4);
  const room = limit - opening - 1;
  const word = letters.slice(0, at).findLastIndex((letter) => /[^\p{L}\p{N}]/u.test(letter)) + 1;
  const from = Math.min(Math.max(word, at - Math.floor(room / 3)), letters.length - room);
  const kept = from > opening ? [...letters.slice(0, opening), "…", ...letters.slice(from)] : letters;
  return (kept.length > limit ? [...kept.slice(0, limit - 1), "…"] : kept).join("");
}
