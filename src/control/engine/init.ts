import fs from 'node:fs';
import path from 'node:path';
import { type DiscoveryOptions, discoverPaths } from '../../config/discovery.ts';
import { Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { namesIn } from '../../storage/files.ts';
import { closeInstallation, openInstallation } from '../../storage/installation.ts';
import { isMarkedNative } from '../../storage/layout.ts';
import { makeDirectory, writeAtomically } from '../../storage/write/files.ts';
import { assertKnownFormat, markNative } from '../../storage/write/marker.ts';
import { recordWrite } from '../record.ts';

const STARTER_CONFIG = `// JSON5: comments and trailing commas are fine. docs/engine.md lists every setting.
{
  // With ANTHROPIC_API_KEY or OPENAI_API_KEY set, no model has to be named. For a local one:
  // agents: { defaults: { model: { primary: "ollama/qwen3" } } },
  // models: { providers: { ollama: { api: "ollama", models: [{ id: "qwen3", contextWindow: 32768 }] } } },

  session: {
    // Each person has a session, notes and sub-agents of their own. "main" would put all direct chats into one.
    dmScope: "per-channel-peer",

    // One person on several channels. A wrong id here shows someone else their conversation.
    // identityLinks: { alice: ["telegram:123456789", "discord:987654321012345678"] },

    // Who in a group may use /new, /reset, /compact, /stop and /queue, such as "telegram:123456789". "*" is everyone.
    groupAdmins: [],

    // The language in which those commands and /status are answered in a chat: "en" or "zh".
    language: "en",

    // The next message after 04:00 starts a new transcript. Add idleMinutes for whichever comes first.
    reset: { mode: "daily", atHour: 4 },

    // Pruning trims old tool results from the request, never from the disk. It is off until you have seen what it does:
    // "clawscope context main --pruning on" previews it, and "clawscope context --recommend" says whether it pays.
    // pruning: { mode: "cache-ttl", ttl: "5m" },

    // Where you and the agents may send, and whether you are asked first.
    // sendPolicy: { allowedTargets: ["main", "group"], requirePermission: true },
  },

  // For messages that arrive during a turn: collect, followup, steer, steer-backlog or interrupt.
  messages: { queue: { mode: "collect", debounceMs: 1000, cap: 20, drop: "summarize" } },
}
`;

interface Initialised {
  stateDir: string;
  configFile: string;
  /** False when a config was there already. */
  created: boolean;
  /** Commands find it without `--state-dir`. */
  isDefault: boolean;
}

/** Makes a native state directory: the one named, else `~/.clawscope`. It overwrites nothing. */
export async function initialise(
  { env, ...flags }: DiscoveryOptions,
  directory: string | undefined,
): Promise<Initialised> {
  const found = discoverPaths({ env, stateDir: directory ?? flags.stateDir, profile: flags.profile });
  const stateDir = found.chosen ? found.stateDir : path.join(found.home, '.clawscope');
  const installation = await openInstallation({ env: { ...env, OPENCLAW_CONFIG_PATH: undefined }, stateDir });
  closeInstallation(installation);
  const { detection, paths } = installation;
  if (
    detection.owner !== 'native' ||
    (!isMarkedNative(stateDir) && namesIn(path.join(stateDir, 'agents')).length > 0)
  ) {
    const message = t`${stateDir} holds sessions or files of OpenClaw's already.`;
    throw new Refusal('state-exists', message, t`Name another directory: clawscope init DIR`);
  }
  assertKnownFormat(stateDir);
  await markNative(stateDir);
  makeDirectory(path.join(stateDir, 'workspace', 'memory'));
  const created = !fs.existsSync(paths.configFile);
  if (created) writeAtomically(paths.configFile, STARTER_CONFIG);
  if (created) recordWrite(installation, { action: 'init', route: 'file', target: stateDir, outcome: 'done' });
  return { stateDir, configFile: paths.configFile, created, isDefault: discoverPaths({ env }).stateDir === stateDir };
}
