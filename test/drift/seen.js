// Holds History's marks to the text of a real request. It knows nothing of how the preview builds one.
import { sightOf } from '../../src/inspect/context/seen.ts';
import { itemText, readHistory } from '../../src/inspect/history/history.ts';
import { isInjected } from '../../src/rules/turns/calls.ts';
import { transcriptOf } from '../../src/storage/installation.ts';

/** A story's sentences end in a serial number. Other short texts may stand in a request for many reasons. */
const isTelling = (text) => /\(\d+\)$/.test(text) || text.length > 1000;

/** The mark of each message that can be told by its text. */
export async function marksOf(installation, session, now) {
  const transcript = transcriptOf(installation, session);
  const sight = await sightOf(installation, session, transcript, { now });
  const { items } = await readHistory(transcript, installation.profile, Infinity);
  const marks = items
    .filter(({ entry }) => entry?.message && !isInjected(entry.message))
    .map((item) => ({ text: itemText(item).trim(), ...sight({ id: item.entry.id, time: item.time }, true) }));
  const isUnique = ({ text }) => marks.filter((other) => other.text.includes(text.slice(0, 1000))).length === 1;
  return marks.filter((mark) => isTelling(mark.text) && isUnique(mark));
}

const textsIn = (value) =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap((inner) => textsIn(inner));

/** A cut can leave a few words. The notice after them says how many characters it took. */
const hasStart = (sent, text) =>
  sent.includes(text.slice(0, 200)) ||
  [...sent.matchAll(/\[\.\.\. (\d+) more characters/g)].some(({ 1: taken, index }) => {
    const kept = text.length - Number(taken);
    return (
      kept >= 5 &&
      sent
        .slice(0, index)
        .slice(-kept - 2)
        .includes(text.slice(0, kept))
    );
  });

/** A sentence for each mark that the request proves wrong. */
export function wrongMarks(marks, messages) {
  const sent = textsIn(messages).join('\n');
  return marks.flatMap(({ text, seen, cause }) => {
    const real = sent.includes(text) ? 'whole' : hasStart(sent, text) ? 'trimmed' : 'gone';
    // A result can lose its image and keep its text.
    const isRight = seen === 'unknown' || real === seen.replace('summarised', 'gone') || /image/.test(cause ?? '');
    return isRight ? [] : `"${text.slice(-50)}" is marked ${seen} (${cause}), but is ${real} in the request`;
  });
}
