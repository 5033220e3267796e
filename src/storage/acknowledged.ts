import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { decode } from './files.ts';
import type { Installation } from './installation.ts';
import { userStateFile } from './own-files.ts';

/** The links that the operator has called right, each with the members it had then. */
export type Acknowledged = Map<string, string[]>;

const fileSchema = z.looseObject({
  links: z.record(z.string(), z.array(z.string())),
  /** By fault, the state that it was in when the operator dismissed it. */
  findings: z.record(z.string(), z.string()).default({}),
});

export type Accepted = z.infer<typeof fileSchema>;

export function acknowledgedFile(installation: Installation): string {
  const { detection, paths } = installation;
  const name = 'acknowledged-links.json';
  return detection.owner === 'native'
    ? path.join(paths.stateDir, name)
    : userStateFile(installation, name, paths.configFile);
}

/** A file that cannot be read acknowledges nothing, so its warnings come back. */
export function readAccepted(installation: Installation): Accepted {
  try {
    return fileSchema.parse(JSON.parse(decode(fs.readFileSync(acknowledgedFile(installation)))));
  } catch {
    return { links: {}, findings: {} };
  }
}

export const readAcknowledged = (installation: Installation): Acknowledged =>
  new Map(Object.entries(readAccepted(installation).links));
