import fs from 'node:fs';
import path from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { recordedIn, unrecordedIn } from '../../src/inspect/describe/forgetting.ts';
import { readTail } from '../../src/inspect/describe/tail.ts';
import { isAtLeast } from '../../src/model/release.ts';
import { transcriptOf } from '../../src/storage/installation.ts';
import { closingText, compare } from './compare.js';
import { filesOf, requestIn, withSession } from './preview.js';
import { marksOf, wrongMarks } from './seen.js';

/** Between a message and its request a gateway may compact, shorten stored results, or make a false start. */
function isStillTrue(ahead, current) {
  const ids = ({ request }) => request.decisions.flatMap(({ entry }) => entry?.id ?? []).join();
  return ids(current).startsWith(ids(ahead)) && ahead.request.cacheTouchedAt === current.request.cacheTouchedAt;
}

const lastSpoken = ({ request }) => request.decisions.findLast(({ stored }) => stored && stored.role !== 'custom');

function count(tally, names) {
  for (const name of new Set(names)) tally.set(name, (tally.get(name) ?? 0) + 1);
}

/** Holds each request of a story against the preview of the state just before it. */
export class RequestCheck {
  compared = 0;
  differed = 0;
  /** Previewed before their message was sent. */
  foretold = 0;
  /** Of the requests that matched: in how many each step did something, and in how many something was not on disk. */
  exercised = new Map();
  unstored = new Map();
  whole = 0;
  /** History's marks that were held to a request, by what they said. */
  marks = new Map();

  constructor(gateway, release, options) {
    Object.assign(this, { gateway, release, options });
  }

  get hasSeenEnough() {
    return this.compared >= this.options.requests || (this.differed > 0 && !this.options['keep-going']);
  }

  startStory(seed, key) {
    Object.assign(this, { seed, key });
  }

  look(message, isUnderWay) {
    const when = { message, isUnderWay, now: this.gateway.clock.now() };
    return withSession(this.gateway.stateDir, this.key, async (installation, session) => ({
      ...when,
      request: await requestIn(installation, session, when),
      marks: isUnderWay ? [] : await marksOf(installation, session, when.now),
      files: this.options.save && (await filesOf(installation, session)),
    }));
  }

  /** A typed message is previewed before it is sent, as an operator would. */
  async beforeTurn(turn, at) {
    Object.assign(this, { turn, turnNumber: at + 1, calls: 0, ahead: undefined });
    if (turn.kind === 'chat' && !turn.image) this.ahead = await this.look(turn.text, false);
  }

  async previewFor(messages) {
    const current = await this.look(undefined, true);
    if (this.calls === 1 && this.ahead && isStillTrue(this.ahead, current)) return this.ahead;
    // When it tries a turn again, it prompts the model with a message that it does not store.
    const isRetry = lastSpoken(current)?.stored.role === 'assistant' && closingText(messages) !== undefined;
    return isRetry ? this.look(closingText(messages), true) : current;
  }

  async onRequest({ messages, isChat }) {
    this.calls++;
    const { request, marks, ...state } = await this.previewFor(messages);
    // Before 2026.8 a transcript is first written with its first reply.
    if (request.decisions.length === 0)
      return console.log(`Not compared: the first request of seed ${this.seed}, as nothing is on disk yet.`);
    const isRetry = state.isUnderWay && state.message !== undefined;
    const isHeartbeat = this.turn.kind === 'heartbeat' && !isRetry;
    const joint = isAtLeast(this.release, '2026.8') ? '\n' : '';
    const sent = { messages, isChat, joint, isHeartbeat, isRetry, hasAttachment: Boolean(this.turn.image) };
    const { difference = wrongMarks(marks, messages)[0], unstored } = compare(sent, request.anthropic());
    for (const { seen } of marks) count(this.marks, [seen]);
    this.compared++;
    if (!state.isUnderWay) this.foretold++;
    if (!difference) return this.note(request, unstored);
    this.differed++;
    console.log(`DIFFERS  seed ${this.seed}, turn ${this.turnNumber}, call ${this.calls}: ${difference}`);
    if (this.options.save) console.log(`  saved as ${this.save({ key: this.key, ...state, sent })}`);
  }

  /** No story changes a prompt behind the transcript's back, so every change in its size must get a reason. */
  async afterStory() {
    const timeline = await withSession(this.gateway.stateDir, this.key, async (installation, session) => {
      const { items } = await readTail(transcriptOf(installation, session), installation.profile);
      return unrecordedIn(installation, session, items, recordedIn(items, installation.profile));
    });
    for (const { cause } of timeline.filter(({ isSuspect }) => isSuspect)) {
      this.differed++;
      console.log(`DIFFERS  seed ${this.seed}: a false alarm, ${cause}`);
    }
  }

  note({ decisions }, unstored) {
    const changes = decisions.flatMap((decision) => decision.changes);
    count(
      this.exercised,
      changes.map(({ step, action }) => (step === 'pruning' ? action : step)),
    );
    count(this.unstored, unstored);
    if (unstored.length === 0) this.whole++;
  }

  save(recording) {
    const name = `${this.release}-seed-${this.seed}-turn-${this.turnNumber}-call-${this.calls}.json.br`;
    const json = JSON.stringify(recording).replaceAll(this.gateway.openclaw.env.HOME, '/home/operator');
    const params = { [constants.BROTLI_PARAM_QUALITY]: 5 };
    fs.mkdirSync(this.options.save, { recursive: true });
    fs.writeFileSync(path.join(this.options.save, name), brotliCompressSync(json, { params }));
    return path.join(this.options.save, name);
  }
}
