import { connectModel } from '../llm/connect.ts';
import { ModelFailure, type Provider } from '../llm/provider.ts';
import { t } from '../model/language.ts';
import type { Row } from '../model/session.ts';
import { type Model, modelOf } from '../rules/model.ts';
import type { SessionFiles } from './sessions/session-files.ts';
import type { Writer } from './sessions/writer.ts';

/** What the engine needs from the program around it. */
export interface Host extends Writer {
  /** Answers in place of the configured model. */
  script?: Provider;
  /** Undefined when there is nobody to ask here. `signal` says that the question is no longer open. */
  ask(question: string, signal: AbortSignal): Promise<boolean | undefined>;
  /** The text of the reply that is streaming in. Empty once it is stored. */
  onReply(sessionKey: string, text: string): void;
  onActivity(): void;
}

export interface ModelAccess {
  model: Model;
  provider: Provider | ModelFailure;
}

const OWN_LOGINS = t`The engine does not use the keys and logins in OpenClaw's auth-profiles.json.`;

/** A session's model, and the way to it. A script never stands in for one in OpenClaw's files. */
export function connectionOf({ script }: Host, files: SessionFiles, row: Row): ModelAccess {
  const { config, profile, paths } = files.installation;
  const model = modelOf({ agentId: files.agentId, row }, config, profile);
  if (files.isNative) return { model, provider: script ?? connectModel(model, config) };
  if (!script) return { model, provider: connectModel(model, config, OWN_LOGINS) };
  const message = t`${paths.stateDir} is OpenClaw's, and scripted replies are never stored there.`;
  return { model, provider: new ModelFailure('scripted-model', message, t`Use a native state directory.`) };
}

export function providerOf({ provider }: ModelAccess): Provider {
  if (provider instanceof ModelFailure) throw provider;
  return provider;
}
