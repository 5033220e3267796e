import path from 'node:path';
import { duplicateKeys } from '../../config/duplicates.ts';
import type { Settings } from '../../config/schema.ts';
import { configSnippet, OPENCLAW_PRUNING, openClawPruning } from '../../config/spellings.ts';
import { inSlices } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { isRecord } from '../../model/lenient.ts';
import { counted } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { rosterOf } from '../../rules/agents.ts';
import { modelOf } from '../../rules/model.ts';
import { wayTo } from '../../rules/models/endpoint.ts';
import { mayCutSilently } from '../../rules/models/ollama.ts';
import { policyOf, prunerOf } from '../../rules/pruning/policy.ts';
import { chosenAgent, type Installation } from '../../storage/installation.ts';
import { isMarkedNative } from '../../storage/layout.ts';
import type { StateCheck, Survey } from './check.ts';

/** People write comments as keys in files that must be plain JSON. */
const COMMENT_KEY = /(?:^|\.)(?:\/\/|#|[_$]comment)[^.]*$/;

export const duplicateConfigKey: StateCheck = ({ installation }) =>
  duplicateKeys(installation.inputs.document.root)
    .filter(({ setting }) => !COMMENT_KEY.test(setting))
    .map(({ setting, file, line, keptLine }) => ({
      code: 'duplicate-config-key',
      severity: 'warning',
      message: t`${setting} is written twice. Only the one on line ${keptLine} counts: all that is under the one on line ${line} is discarded.`,
      fix: t`Merge the two into one.`,
      subject: setting,
      file,
      line,
    }));

/** OpenClaw has logins of its own, which are not read. */
export const noModel: StateCheck = ({ installation }) => {
  const { config, profile, paths } = installation;
  if (!isMarkedNative(paths.stateDir)) return [];
  const agents = new Set([chosenAgent(installation), ...rosterOf(config.settings).map(({ id }) => id)]);
  const obstacles = [...agents].flatMap((agentId) => {
    const { obstacle } = wayTo(modelOf({ agentId, row: {} }, config, profile), config);
    return obstacle ? { agentId, ...obstacle } : [];
  });
  return obstacles.map(({ agentId, message, hint }) => ({
    code: 'no-model',
    severity: 'warning',
    message: t`Agent ${agentId} can answer nobody. ${message}`,
    fix: t`${hint}\nA key in ${path.join(paths.stateDir, '.env')} counts for every process.`,
    subject: agentId,
    file: paths.configFile,
  }));
};

const OLLAMA_API = 'models.providers.ollama.api';

export const ollamaContext: StateCheck = ({ installation }) => {
  const { config, profile, detection } = installation;
  const model = modelOf({ agentId: chosenAgent(installation), row: {} }, config, profile);
  if (detection.owner !== 'native' || !mayCutSilently(model)) return [];
  return [
    {
      code: 'ollama-context',
      severity: 'warning',
      message: t`${model.id} is called through Ollama's /v1, which takes no context size. Ollama then silently cuts a prompt to its own, often 4,096 tokens.`,
      fix: t`Set ${OLLAMA_API} to "ollama", and give the model its contextWindow.`,
      snippet: configSnippet(OLLAMA_API, 'ollama'),
      ...config.locate(OLLAMA_API),
    },
  ];
};

const LIKELY_SECTIONS = ['', 'session.', 'agent.', 'agents.', 'agents.defaults.', 'agents.defaults.compaction.'];

function likelyPlaces({ agents }: Settings): string[] {
  const listed = [...(agents?.list ?? []).keys()].map((index) => `agents.list.${index}.`);
  const entered = Object.keys(agents?.entries ?? {}).map((id) => `agents.entries.${id}.`);
  return [...LIKELY_SECTIONS, ...listed, ...entered].flatMap((section) => [
    `${section}pruning`,
    `${section}contextPruning`,
  ]);
}

function misplaced({ config, profile }: Installation): Finding[] {
  return likelyPlaces(config.settings).flatMap((setting) => {
    const written = config.written(setting);
    const isRead = setting === OPENCLAW_PRUNING || (setting === 'session.pruning' && config.settings.session?.pruning);
    if (isRead || !isRecord(written) || written.mode === 'off') return [];
    return {
      code: 'pruning-inactive',
      severity: 'warning',
      message: t`The pruning settings are under ${setting}, where they are not read.`,
      fix: t`Move them to ${OPENCLAW_PRUNING}.`,
      snippet: configSnippet(OPENCLAW_PRUNING, openClawPruning(written, profile.name)),
      ...config.locate(setting),
    };
  });
}

function withoutMode({ config }: Installation): Finding[] {
  const { session, agents } = config.settings;
  const setting = session?.pruning ? 'session.pruning' : OPENCLAW_PRUNING;
  if (Object.keys({ ...agents?.defaults?.contextPruning, ...session?.pruning }).length === 0) return [];
  const message = t`Pruning is off: ${setting} has settings, but no mode.`;
  const fix = t`Add mode: "cache-ttl" to switch it on, or mode: "off" if that is meant.`;
  return [{ code: 'pruning-inactive', severity: 'info', message, fix, ...config.locate(setting) }];
}

async function ineligible({ installation, signal }: Survey, enabledBy: string): Promise<Finding[]> {
  const { config, profile, sessions } = installation;
  const byChoice = new Map<string, { session: Session; count: number }>();
  for await (const some of inSlices(sessions, signal)) {
    for (const session of some) {
      const { providerOverride, modelOverride, modelProvider, model } = session.row;
      const choice = `${session.agentId} ${providerOverride} ${modelOverride} ${modelProvider} ${model}`;
      byChoice.set(choice, { session, count: (byChoice.get(choice)?.count ?? 0) + 1 });
    }
  }
  return [...byChoice.values()].flatMap(({ session: { key, agentId, row }, count }) => {
    // A fallback may have served the last turn in place of the configured model.
    const lastUsed = row.modelOverride ? {} : { providerOverride: row.modelProvider, modelOverride: row.model };
    const model = modelOf({ agentId, row: row.modelProvider ? { ...row, ...lastUsed } : row }, config, profile);
    if (prunerOf(model, config, profile) !== 'nobody') return [];
    return {
      code: 'pruning-inactive',
      severity: 'warning',
      message: t`Pruning is on, but never runs for ${model.provider}/${model.id} (${counted(count, 'session')} of agent ${agentId}).`,
      fix: t`Only compaction limits these contexts. "clawscope context SESSION" shows why the provider is not eligible.`,
      sessionKey: count === 1 ? key : undefined,
      ...config.locate(enabledBy),
    };
  });
}

export const pruningInactive: StateCheck = (survey) => {
  const { installation } = survey;
  const { enabled, modeSetting } = policyOf(installation.config, installation.profile);
  if (!enabled && !modeSetting) return [...misplaced(installation), ...withoutMode(installation)];
  return enabled && modeSetting ? ineligible(survey, modeSetting) : misplaced(installation);
};
