import fs from 'node:fs';
import path from 'node:path';
import JSON5 from 'json5';
import { expect } from 'vitest';
import { performBatch, proposeBatch } from '../../src/control/batch.ts';
import { itemText } from '../../src/inspect/history/history.ts';
import { interceptWrites } from '../engine/ordeal.ts';
import { target } from '../engine/support.ts';
import { cliJson } from '../support/cli.ts';
import { contentsOf, controlOn } from '../support/control.ts';
import { modelServer } from '../support/model-server.ts';
import { configure } from '../support/owned-state.ts';
import { scratch, sessionsDir, stateWith, storeFile, write } from '../support/state.ts';

export const PEOPLE = ['ann', 'bob', 'cyd'];
const MARK = /(ann|bob|cyd)#\d+#/g;
const REFUSALS = ['nothing-to-undo', 'would-mix-people', 'lineage-inferred'];

const marksIn = (value) => [...new Set(JSON.stringify(value).match(MARK))];

/** People who write marked text, an operator who does what is allowed, and what both should find afterwards. */
export class Day {
  accepted = [];
  written = 0;
  /** Requests that were made while a wrong link joined two people. */
  excused = new Set();
  /** For each person, what undo after undo should bring back. */
  earlier = Object.fromEntries(PEOPLE.map((person) => [person, []]));

  static async begin(config) {
    const day = new Day();
    // The model repeats every mark that it is sent, so replies, notes and summaries carry a leak onward.
    const echo = () => ({ text: `Heard ${marksIn(day.server.requests.at(-1).body).join(' ')}` });
    day.server = await modelServer({ shift: echo });
    day.isNative = !config.meta;
    day.state = stateWith({
      ...config,
      ...day.server.configFor('anthropic', { defaults: { compaction: { keepRecentTokens: 1 } } }),
      session: { dmScope: 'per-peer', reset: { mode: 'idle', idleMinutes: 100_000 } },
      messages: { queue: { debounceMs: 0 } },
    });
    for (const person of PEOPLE) await day.take({ name: 'send', person });
    return day;
  }

  keyOf = (person) => `agent:main:${this.isNative ? 'dm' : 'direct'}:${person}`;
  seenBy = async (person) => marksIn(await this.control.asked(this.keyOf(person)));

  async take({ name, person, pick, killAt }) {
    const atKill = path.join(scratch(), 'state');
    const accepted = [...this.accepted];
    let writes = 0;
    const stop = interceptWrites(() => ++writes === killAt && fs.cpSync(this.state, atKill, { recursive: true }));
    try {
      this.control = await controlOn(this.state, { script: null });
      await this[name](person, pick);
      await this.control.controller.close('finish');
    } finally {
      stop();
    }
    if (!fs.existsSync(atKill)) return;

    // The files are put back as the kill would have left them. Nobody holds a dead process's locks.
    fs.rmSync(this.state, { recursive: true });
    fs.cpSync(atKill, this.state, { recursive: true, filter: (file) => !file.endsWith('.lock') });
    this.accepted = accepted;
    for (const one of name === 'resetAll' ? PEOPLE : [person]) {
      await this.take({ name: 'send', person: one });
      this.earlier[one] = [];
    }
  }

  async send(person) {
    const mark = `${person}#${++this.written}#`;
    const source = { channel: 'telegram', peerId: person, chatType: 'direct' };
    await this.control.perform({ action: 'inbound', message: { text: mark, source, senderName: person }, wait: true });
    expect(marksIn(this.server.requests.at(-1).body)).toContain(mark);
    this.accepted.push(mark);
  }

  async reset(person) {
    this.earlier[person].push(await this.seenBy(person));
    await this.control.act('reset', {}, this.keyOf(person));
    expect(await this.seenBy(person)).toEqual([]);
  }

  async resetAll() {
    const { controller } = this.control;
    for (const person of PEOPLE) this.earlier[person].push(await this.seenBy(person));
    const writes = PEOPLE.map((person) => ({ action: 'reset', target: target(this.keyOf(person)) }));
    const attempts = await performBatch(controller, await proposeBatch(controller, writes));
    expect(attempts.map(({ result }) => result?.status)).toEqual(['done', 'done', 'done']);
  }

  async rewind(person, pick) {
    const history = await this.control.history(this.keyOf(person));
    const replies = history.filter(({ entry }) => entry?.message?.role === 'assistant').slice(0, -1);
    if (replies.length === 0) return this.send(person);
    const reply = replies[pick % replies.length];
    const kept = history.slice(0, history.indexOf(reply)).filter(({ utterances }) => utterances);
    this.earlier[person].push(await this.seenBy(person));
    await this.control.act('rewind', { to: reply.entry.id }, this.keyOf(person));
    expect(await this.seenBy(person)).toEqual(marksIn(kept.map(itemText)));
  }

  async compact(person) {
    const seen = await this.seenBy(person);
    const { status } = await this.control.act('compact', {}, this.keyOf(person));
    if (status === 'done') this.earlier[person].push(seen);
  }

  async undo(person) {
    const expected = this.earlier[person].pop();
    const undoing = this.control.act('undo', {}, this.keyOf(person));
    if (!expected) return undoing.catch(({ code }) => expect(REFUSALS).toContain(code));
    await undoing;
    expect(await this.seenBy(person)).toEqual(expected);
  }

  async fix(...words) {
    const { code, fixes } = await cliJson(this.state, ['fix', '--yes', ...words]);
    expect({ code, done: new Set(fixes.map(({ done }) => done)) }).toEqual({ code: 0, done: new Set([true]) });
  }

  /** A wrong link sends the next person's messages into this one's session. Only OpenClaw edits its own config. */
  async mixAndPart(person) {
    if (!this.isNative) return this.reset(person);
    const other = PEOPLE[(PEOPLE.indexOf(person) + 1) % PEOPLE.length];
    const { session } = JSON5.parse(fs.readFileSync(`${this.state}/openclaw.json`, 'utf8'));
    configure(this.state, {
      session: { ...session, identityLinks: { [person]: [`telegram:${person}`, `telegram:${other}`] } },
    });
    for (const one of [other, person]) await this.send(one);
    for (const request of this.server.requests.slice(-2)) this.excused.add(request);
    await this.fix('--unlink', `telegram:${other}`);
    this.earlier[person] = [];
    await this.undo(person);
    await this.send(person);
  }

  async tearAndRepair(person) {
    fs.appendFileSync(this.control.file(this.keyOf(person)), '{"type":"mess\n');
    await this.send(person);
    await this.control.controller.close('finish');
    await this.fix('--code', 'corrupt-line');
    this.earlier[person] = [];
  }

  async spoilStoreAndRebuild(_, pick) {
    const file = storeFile(this.state);
    const conversations = async () => Promise.all(PEOPLE.map(this.seenBy));
    const before = await conversations();
    if (this.isNative && pick % 2) fs.rmSync(file);
    else write(file, fs.readFileSync(file, 'utf8').replace(/\n}\s*$/, ',\n}'));
    await this.fix('--code', fs.existsSync(file) ? 'corrupt-store' : 'missing-store');
    expect(await conversations()).toEqual(before);
  }

  mixedRequests = () =>
    this.server.requests
      .filter((request) => !this.excused.has(request))
      .map(({ body }) => marksIn(body))
      .filter((marks) => new Set(marks.map((mark) => mark.slice(0, 3))).size > 1);

  async look() {
    const { matches } = await cliJson(this.state, ['search', '#', '--limit', '10000']);
    const { total } = await cliJson(this.state, ['usage']);
    return {
      transcripts: contentsOf(sessionsDir(this.state))
        .filter(([name]) => /\.jsonl(\.reset\.[^l]*)?$/.test(name))
        .map(([, bytes]) => bytes),
      found: matches
        .filter(({ role }) => role === 'user')
        .flatMap(({ snippet }) => marksIn(snippet))
        .sort(),
      calls: total.calls,
      requests: this.server.requests.length,
    };
  }
}
