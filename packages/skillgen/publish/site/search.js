// Ranks skills as `skillgen search` does. The scores and the spelling rules come from that command's own
// index, by way of search-index.js. What is left to do here is to spell the query, and add the scores up.
"use strict";

// Gives a function from a query to { positions, isNear }: the matching skills, best first.
function makeSearch(index) {
  const scores = new Map(index.scores);
  const vocabulary = index.vocabulary.map((word) => ({ word, stem: stemOf(word) }));
  const named = new Map(index.named);
  const triggered = new Map(index.triggered);
  const filler = new Set(index.filler);
  const [symbolName, cyrillicWord, unspacedRun, ideograph] = [
    index.symbolName, index.cyrillicWord, index.unspacedRun, index.ideograph,
  ].map((pattern) => new RegExp(pattern, "gu"));

  function pairs(run) {
    const letters = [...run];
    const overlapping = letters.slice(1).map((letter, at) => letters[at] + letter);
    const singles = overlapping.length ? (run.match(ideograph) ?? []) : [run];
    return ` ${[...overlapping, ...singles].join(" ")} `;
  }

  function words(text) {
    // Going through upper case, and mending the Greek final sigma, is the nearest thing to case folding.
    const folded = text.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("\u03c2", "\u03c3");
    const spelled = folded
      .replace(symbolName, (name) => ` ${index.symbolNames[name]} `)
      .replaceAll("\u0451", "\u0435")
      .replace(cyrillicWord, "$1")
      .replace(unspacedRun, pairs);
    return spelled.match(/[\p{L}\p{N}\p{M}\p{Co}]+/gu) ?? [];
  }

  // The stems that a word may stand for: its own, those of longer words, or those that it is a slip away from.
  function meanings(word, shortestPrefix) {
    const [stem, length] = [stemOf(word), [...word].length];
    const own = scores.has(stem) ? [stem] : [];
    const known = vocabulary.filter((other) => other.stem.codePointAt(0) === stem.codePointAt(0));
    if (length < shortestPrefix || known.some((other) => other.stem === stem)) return { stems: own };
    const longer = known.filter((other) => other.word.startsWith(word) || other.word.startsWith(stem));
    const isGuess = !longer.length && !own.length && length >= index.shortestMistyped;
    const guesses = isGuess ? known.filter((other) => isOneSlip(word, other.word) || isOneSlip(stem, other.stem)) : longer;
    return { stems: [...own, ...guesses.slice(0, index.mostGuesses).map((other) => other.stem)], isGuess };
  }

  // Each word of the query brings a group of stems, and a skill earns its best score in each group.
  function rank(groups) {
    const totals = new Map();
    for (const group of groups) {
      const best = new Map();
      for (const list of group.stems.map((stem) => scores.get(stem))) {
        for (let at = 0; at < list.length; at += 2) {
          best.set(list[at], Math.max(list[at + 1], best.get(list[at]) ?? 0));
        }
      }
      for (const [position, score] of best) totals.set(position, score + (totals.get(position) ?? 0));
    }
    return [...totals.keys()].sort((one, other) => totals.get(other) - totals.get(one) || one - other);
  }

  return (query) => {
    const all = words(query);
    const distinct = [...new Set(all)];
    const telling = distinct.filter((word) => !filler.has(word));
    const wanted = telling.length ? telling : distinct;
    const groups = wanted.map((word) => meanings(word, index.shortestPrefix));
    const ranked = rank(groups);
    // The first letter or two of a word are better than an empty list to someone who is still typing.
    if (!ranked.length) return { positions: rank(wanted.map((word) => meanings(word, 1))), isNear: true };
    const phrase = all.join(" ");
    const byTrigger = new Set(triggered.get(phrase));
    const first = [...(named.get(phrase) ?? []), ...ranked.filter((position) => byTrigger.has(position))];
    return { positions: [...new Set([...first, ...ranked])], isNear: groups.every((it) => it.isGuess || !it.stems.length) };
  };
}

// Whether one letter was added, dropped or changed, or two were swapped.
function isOneSlip(typed, word) {
  let same = 0;
  while (same < typed.length && typed[same] === word[same]) same++;
  const [one, other] = [typed.slice(same), word.slice(same)];
  const swapped = one.slice(1, 2) + one.slice(0, 1) + one.slice(2);
  return [other, other.slice(1)].includes(one.slice(1)) || one === other.slice(1) || swapped === other;
}

// SQLite drops the accents of Latin letters only.
function withoutAccents(word) {
  return word.normalize("NFD").replace(/([a-z])[\u0300-\u036f]+/g, "$1").normalize("NFC");
}

// Porter's steps 2 to 4. Each has the syllables that must be left, then its endings and what they become.
const ENDINGS = [
  [1, `ational:ate tional:tion enci:ence anci:ance izer:ize logi:log bli:ble alli:al entli:ent eli:e ousli:ous
    ization:ize ation:ate ator:ate alism:al iveness:ive fulness:ful ousness:ous aliti:al iviti:ive biliti:ble`],
  [1, "icate:ic ative: alize:al iciti:ic ical:ic ful: ness:"],
  [2, "al: ance: ence: er: ic: able: ible: ant: ement: ment: ent: ion: ou: ism: ate: iti: ous: ive: ize:"],
].map(([least, list]) => [least, list.split(/\s+/).map((rule) => rule.split(":"))]);

// Porter's algorithm (1980), as SQLite's tokenizer applies it. A test holds the two to the same results.
function stemOf(accented) {
  let word = withoutAccents(accented);
  if (word.length < 3 || word.length > 64) return word;
  // A "v" for each vowel and a "c" for each consonant. A "y" after a consonant is a vowel.
  const shape = (text) =>
    [...text].reduce((kinds, letter) => {
      const isVowel = "aeiou".includes(letter) || (letter === "y" && kinds.endsWith("c"));
      return kinds + (isVowel ? "v" : "c");
    }, "");
  const syllables = (text) => shape(text).split("vc").length - 1;
  const endsShort = (text) => shape(text).endsWith("cvc") && !/[wxy]$/.test(text);
  const before = (ending) => (word.endsWith(ending) ? word.slice(0, -ending.length) : "");

  if (before("sses") || before("ies")) word = word.slice(0, -2);
  else if (/[^s]s$/.test(word)) word = word.slice(0, -1);

  const verb = before("ed") || before("ing");
  if (before("eed")) {
    if (syllables(before("eed"))) word = word.slice(0, -1);
  } else if (shape(verb).includes("v")) {
    if (/.(at|bl|iz)$/.test(verb)) word = `${verb}e`;
    else if (/([^aeioulsz])\1$/.test(verb)) word = verb.slice(0, -1);
    else word = syllables(verb) === 1 && endsShort(verb) ? `${verb}e` : verb;
  }
  if (shape(before("y")).includes("v")) word = `${before("y")}i`;

  for (const [least, rules] of ENDINGS) {
    const [ending, replacement] = rules.find(([ending]) => before(ending)) ?? [];
    if (ending && syllables(before(ending)) >= least && (ending !== "ion" || /[st]ion$/.test(word))) {
      word = before(ending) + replacement;
    }
  }

  const silent = before("e");
  if (syllables(silent) > 1 || (syllables(silent) === 1 && !endsShort(silent))) word = silent;
  return word.endsWith("ll") && syllables(word) > 1 ? word.slice(0, -1) : word;
}
