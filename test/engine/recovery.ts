import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { parseLine } from '../../src/model/entry.ts';
import { textOf } from '../../src/model/message.ts';
import { readInboxes } from '../../src/storage/inbox.ts';
import { sessionsDir } from '../support/state.ts';
import { openBackend } from './ordeal.ts';
import { stored } from './support.ts';

const count = (text, part) => text.split(part).length - 1;

/** A torn line is no entry. */
const entriesIn = (file) =>
  fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((line) => parseLine(line, 0).entry ?? []);

/** The next writer comes a minute later, when a lock that never got its owner's name has gone stale. */
export function ageLocks(state) {
  const earlier = new Date(Date.now() - 60_000);
  for (const name of fs.readdirSync(state, { recursive: true })) {
    if (name.endsWith('.lock')) fs.utimesSync(path.join(state, name), earlier, earlier);
  }
}

async function recover(state) {
  ageLocks(state);
  const { send, close } = await openBackend(state);
  expect((await send('msg-after')).reply).toBe('Re: msg-after');
  await close();
}

/** `sure` must have been carried out, and the step `unsure` may have been. Either way, exactly once or not at all. */
function expectWhole(state, sure, unsure) {
  const { row, file, notes, archives } = stored(state);
  const transcripts = fs.readdirSync(sessionsDir(state)).filter((name) => /\.jsonl(\.reset\.[^l]*)?$/.test(name));
  const entries = transcripts.flatMap((name) => entriesIn(path.join(sessionsDir(state), name)));
  const messages = entries.flatMap(({ message }) => message ?? []);
  const words = (test) =>
    messages
      .filter(test)
      .map(({ content }) => /msg-\w+/.exec(textOf(content))[0])
      .sort();
  const found = {
    said: words(({ role }) => role === 'user'),
    answered: words(({ stopReason }) => stopReason === 'stop'),
    compactions: entries.filter(({ type }) => type === 'compaction').length,
    resets: archives().length,
  };
  const resultOf = (steps) => {
    const said = [...(steps.join().match(/msg-\d/g) ?? []), 'msg-after'];
    return {
      said,
      answered: said,
      compactions: count(steps.join(), '/compact'),
      resets: steps.join().match(/\/new|\/reset/g)?.length ?? 0,
    };
  };
  expect([resultOf(sure), resultOf([...sure, ...unsure])]).toContainEqual(found);
  expect(count(notes(), 'tool-effect')).toBeLessThanOrEqual(1);
  expect(count(notes(), '- The note.')).toBeGreaterThanOrEqual(found.compactions);
  expect(count(notes(), '- The note.\n<!-- end of note -->')).toBeLessThanOrEqual(1);
  expect(transcripts.filter((name) => name.endsWith('.jsonl'))).toEqual([path.basename(file())]);
  expect(row().compactionCount).toBe(entriesIn(file()).filter(({ type }) => type === 'compaction').length);
  expect(readInboxes(state).filter(({ inbox }) => inbox.turn || inbox.waiting?.length !== 0)).toEqual([]);
}

/** Sends one more message after a fault at the write `point`, and checks everything that is stored by then. */
export const expectRecovery = (state, point, sure, unsure = []) =>
  recover(state)
    .then(() => expectWhole(state, sure, unsure))
    .catch((error) => Promise.reject(Object.assign(error, { message: `write ${point}: ${error.message}` })));
