import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { originSchema } from '../../model/inbox.ts';
import { parseJsonLine } from '../../model/json.ts';
import { fold, parseJson } from '../../model/lenient.ts';
import { unlessMissing } from '../../model/paths.ts';
import { configChangeIn, jobIn, jobRunIn, pairingRequestIn } from '../../model/record-shapes.ts';
import type { Arrival, ConfigChange, CronJob, PairingRequest } from '../../model/records.ts';
import { decode, namesIn } from '../files.ts';
import { inboxDirectory } from '../inbox.ts';

// The same records where a release, or the built-in engine, keeps them in files.

const textIn = (file: string): string => unlessMissing(() => decode(fs.readFileSync(file))) ?? '';

function listIn(file: string, field: string): unknown[] {
  const list = Object(parseJson(textIn(file)))[field];
  return Array.isArray(list) ? list : [];
}

const linesIn = (file: string): string[] => textIn(file).split('\n').filter(Boolean);

const filesIn = (directory: string, ending: string): string[] =>
  namesIn(directory).flatMap((name) => (name.endsWith(ending) ? path.join(directory, name) : []));

export const jobsFile = (stateDir: string): string => path.join(stateDir, 'cron', 'jobs.json');
const stateOfJobs = (stateDir: string): string => path.join(stateDir, 'cron', 'jobs-state.json');
const auditFile = (stateDir: string): string => path.join(stateDir, 'logs', 'config-audit.jsonl');
const PAIRING = '-pairing.json';
const pairingFiles = (stateDir: string): string[] => filesIn(path.join(stateDir, 'credentials'), PAIRING);
const droppedFiles = (stateDir: string): string[] => filesIn(path.join(inboxDirectory(stateDir), 'dropped'), '.jsonl');

/** While none of these changes, neither does anything read here. */
export const recordFiles = (stateDir: string): string[] => [
  jobsFile(stateDir),
  stateOfJobs(stateDir),
  auditFile(stateDir),
  ...pairingFiles(stateDir),
  ...droppedFiles(stateDir),
];

export function readJobs(stateDir: string): CronJob[] {
  const states = Object(Object(parseJson(textIn(stateOfJobs(stateDir)))).jobs);
  const runsOf = (id: string): CronJob['runs'] =>
    linesIn(path.join(stateDir, 'cron', 'runs', `${path.basename(id)}.jsonl`)).flatMap((one) =>
      jobRunIn(parseJson(one)),
    );
  return listIn(jobsFile(stateDir), 'jobs').flatMap((job) =>
    jobIn({ ...Object(job), ...states[Object(job).id] }, runsOf),
  );
}

export const readPairingRequests = (stateDir: string): PairingRequest[] =>
  pairingFiles(stateDir).flatMap((file) =>
    listIn(file, 'requests').flatMap((request) => pairingRequestIn(path.basename(file, PAIRING), request)),
  );

export function readApproved(stateDir: string, channel: string, account: string): string[] {
  const stems = account === 'default' ? [channel, `${channel}-${account}`] : [`${channel}-${account}`];
  return filesIn(path.join(stateDir, 'credentials'), '-allowFrom.json')
    .filter((file) => stems.includes(path.basename(file, '-allowFrom.json')))
    .flatMap((file) => listIn(file, 'allowFrom').map(String));
}

export const readConfigChanges = (stateDir: string): ConfigChange[] =>
  linesIn(auditFile(stateDir)).flatMap((line) => configChangeIn(parseJson(line)));

const droppedSchema = z.object({
  sessionKey: z.string(),
  why: z.string(),
  acceptedAt: z.number(),
  origin: originSchema,
  text: z.string(),
});

/** What the built-in engine accepted, and took out of its queue again. */
export const readDropped = (stateDir: string, since: number): Arrival[] =>
  droppedFiles(stateDir)
    .filter((file) => (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= since)
    .flatMap((file) => linesIn(file).flatMap((line) => parseJsonLine(droppedSchema, line) ?? []))
    .flatMap(({ sessionKey, why, acceptedAt: at, origin, text }): Arrival | [] => {
      const dropped = { sessionKey, at, text, state: 'abandoned', reason: 'queue', error: why } as const;
      if (at < since) return [];
      if (origin.kind === 'operator') return { ...dropped, channel: 'operator', peer: 'operator' };
      if (origin.kind === 'cron') return { ...dropped, channel: 'cron', peer: origin.id };
      if (origin.kind !== 'chat') return [];
      const { address, senderId, senderName: name } = origin;
      return { ...dropped, channel: fold(address.channel), peer: address.peerId, senderId, name };
    });
