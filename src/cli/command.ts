import { InvalidArgumentError, Option } from 'commander';
import type { RowsNeeded } from '../inspect/sessions/resolve.ts';
import { t } from '../model/language.ts';
import { SELECTOR_TERMS } from '../model/session.ts';
import type { Line } from '../view/line.ts';
import type { App } from './app.ts';

/** A command's answer, for scripts and for people. */
export interface Report {
  json: object;
  /** More fields for `json`: replies that an adapter delivers, and so needs as the model wrote them. */
  unmasked?: object;
  lines(width: number): Line[] | Promise<Line[]>;
  exitCode?: number;
}

/** What `--help` needs to know. The command's own file is loaded only when it runs. */
export interface CommandSpec {
  /** With its arguments, as commander writes them: `session history <session>`. */
  usage: string;
  summary: string;
  /** Without the leading `clawscope`. */
  examples: string[];
  options?(): Option[];
  /** Left out of the help, for commands that clawscope starts itself. */
  hidden?: boolean;
  /** Refused where only a gateway's API is in reach. */
  needsFiles?: boolean;
  /** Default: all. */
  rows?: RowsNeeded;
  /** `run` gets the arguments in order, then the options and commander's command. One that streams its output returns no report. */
  load(): Promise<{ run(app: App, ...argumentsThenOptions: never[]): Promise<Report | undefined> }>;
}

export const flag = (flags: string, description: string): Option => new Option(flags, description);

export function wholeNumber(flags: string, description: string, least = 1): Option {
  return flag(flags, description).argParser((text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(t`Expected a whole number, at least ${least}.`);
  });
}

export const whereFlag = (): Option =>
  flag('--where <selector>', t`the sessions of which every term holds: ${SELECTOR_TERMS}`);
