import { configSnippet } from '../../../config/spellings.ts';
import { modelOf } from '../../../rules/model.ts';
import { mayCutSilently } from '../../../rules/models/ollama.ts';
import { chosenAgent } from '../../../storage/installation.ts';
import type { StateCheck } from '../check.ts';

const SETTING = 'models.providers.ollama.api';

export const ollamaContext: StateCheck = ({ installation }) => {
  const { config, profile, detection } = installation;
  const model = modelOf({ agentId: chosenAgent(installation), row: {} }, config, profile);
  if (detection.owner !== 'native' || !mayCutSilently(model)) return [];
  return [
    {
      code: 'ollama-context',
      severity: 'warning',
      message: `${model.id} is called through Ollama's /v1, which takes no context size. Ollama then silently cuts a prompt to its own, often 4,096 tokens.`,
      fix: `Set ${SETTING} to "ollama", and give the model its contextWindow.`,
      snippet: configSnippet(SETTING, 'ollama'),
      ...config.locate(SETTING),
    },
  ];
};
