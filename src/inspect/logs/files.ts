import fs from 'node:fs';
import path from 'node:path';
import { expandHome } from '../../config/discovery.ts';
import { logDirectories, type Machine, serviceLog, thisMachine } from '../../config/platform.ts';
import { RUNTIME_LOG } from '../../model/event.ts';
import { gatewayRules } from '../../rules/profiles/gateway.ts';
import { namesIn } from '../../storage/files.ts';
import type { Installation } from '../../storage/installation.ts';
import { writeRecordFile } from '../../storage/own-files.ts';

export interface LogFile {
  file: string;
  /** Stays the same when rotation renames the file. */
  inode: number;
  size: number;
  /** Set for a program's plain output, whose lines have no time: when it was last written. */
  printedAt?: number;
}

/** A log, and the pattern that it and its rotated or dated files fit. */
interface LogPlace {
  file: string;
  names: RegExp;
  isConsole?: boolean;
}

function withRotations(file: string): LogPlace {
  const { name, ext } = path.parse(file);
  const [stem, extension] = [name, ext].map((part) => part.replace(/[^\w-]/g, '\\$&'));
  return { file, names: new RegExp(`^${stem}(\\.\\d+)?${extension}(\\.\\d+)?$`) };
}

/** In a file's name, a profile has only lower-case letters, digits and escapes that start with "-". */
const spelledInLogName = (profile: string): string =>
  profile.replace(/[-_A-Z]/g, (letter) => ({ '-': '--', _: '-0' })[letter] ?? `-1${letter.toLowerCase()}`);

function openClawPlaces({ config, paths, detection }: Installation, machine: Machine): LogPlace[] {
  const configured = config.settings.logging?.file;
  if (configured) {
    const file = path.resolve(paths.stateDir, expandHome(configured, paths.home));
    // The path may be another machine's, in a copied directory.
    const copied = path.join(paths.stateDir, 'logs', path.win32.basename(configured));
    return [withRotations(fs.existsSync(copied) && !fs.existsSync(file) ? copied : file)];
  }
  const profile = gatewayRules(detection.release ?? detection.profile).keepsProfilesApart ? paths.profile : undefined;
  const stem = profile === undefined ? 'openclaw' : `openclaw-${spelledInLogName(profile)}`;
  return logDirectories(machine).map((directory) => ({
    file: path.join(directory, `${stem}-<date>.log`),
    names: new RegExp(`^${stem}-\\d{4}-\\d\\d-\\d\\d(\\.\\d+)?\\.log$`),
  }));
}

function servicePlaces({ paths }: Installation, machine: Machine): LogPlace[] {
  const file = serviceLog(machine, paths.profile);
  return file === undefined ? [] : [{ ...withRotations(file), isConsole: true }];
}

type Writer = 'clawscope' | 'openclaw';

/** The built-in engine logs to the state directory, whoever owns it. */
export function logPlaces(installation: Installation, only?: Writer): LogPlace[] {
  const engine = withRotations(path.join(installation.paths.stateDir, RUNTIME_LOG));
  const machine = thisMachine(installation.options.env, installation.paths.home);
  const openClaw =
    installation.detection.owner === 'openclaw' && only !== 'clawscope'
      ? [...openClawPlaces(installation, machine), ...servicePlaces(installation, machine)]
      : [];
  if (only === 'openclaw') return openClaw;
  return [engine, ...openClaw.filter(({ file }) => file !== engine.file), withRotations(writeRecordFile(installation))];
}

/** The files of each log, newest first. */
export function logFiles(installation: Installation, only?: Writer): LogFile[][] {
  return logPlaces(installation, only).map(({ file: current, names, isConsole }) => {
    const directory = path.dirname(current);
    const found = namesIn(directory)
      .filter((name) => names.test(name))
      .flatMap((name) => {
        const file = path.join(directory, name);
        const stats = fs.statSync(file, { throwIfNoEntry: false });
        return stats?.isFile()
          ? [{ file, inode: stats.ino, size: stats.size, printedAt: isConsole ? stats.mtimeMs : undefined }]
          : [];
      });
    const rotation = (file: string): number => Number(/\.(\d+)(\.\w+)?$/.exec(file)?.[1] ?? 0);
    const day = (file: string): string => /\d{4}-\d\d-\d\d(?=\.)/.exec(path.basename(file))?.[0] ?? '';
    return found.sort((a, b) => day(b.file).localeCompare(day(a.file)) || rotation(a.file) - rotation(b.file));
  });
}
