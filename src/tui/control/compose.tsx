import type { ReactElement } from 'react';
import type { Write } from '../../control/backend.ts';
import { mainKeyOf } from '../../inspect/sessions/resolve.ts';
import { t } from '../../model/language.ts';
import { redactedStart } from '../../model/secrets.ts';
import type { Target } from '../../model/session.ts';
import {
  changesHistory,
  isAnsweredAside,
  isHalfTyped,
  offeredCommands,
  parseSlashCommand,
} from '../../rules/slash-commands.ts';
import { chosenAgent } from '../../storage/installation.ts';
import { wrap } from '../../view/layout.ts';
import { textLines } from '../../view/line.ts';
import { whom } from '../../view/people.ts';
import { textPage } from '../components/text-page.tsx';
import { Prompt } from '../dialogs/prompt.tsx';
import { useInstallation } from '../hooks/use-stores.ts';
import { type Shell, useShell } from '../shell/contexts.ts';
import type { AppScope } from '../shell/definitions.ts';
import { agreeOn, carryOut, isRunning } from './write.ts';

interface ComposeProps {
  target: Target;
  deliver: boolean;
  /** The pane that shows what comes of a message. */
  paneId: string;
  close(): void;
}

/** Resolves when the message's turn has ended. One that is refused or declined is given back through `restore`. */
async function send(shell: Shell, { target, deliver }: ComposeProps, text: string, restore: () => void): Promise<void> {
  const command = parseSlashCommand(text, shell.catalog.installation.config.settings);
  const waits = isRunning(shell, target.key);
  const onAccepted = (): void => void (waits && shell.notify(t`Accepted during a turn. Pane 4 shows the queue.`));
  const write: Write = { action: 'send', target, text, wait: true, deliver, onAccepted };
  const question = t`Send "${redactedStart(text, 60)}${text.length > 60 ? '…' : ''}" to ${whom({ ...target, name: shell.monitor.titles.ofKey(target.key) })}?`;
  const { access } = shell.live;
  const willAsk = deliver || changesHistory(command) || (access.via !== 'none' && access.asksFirst);
  const checking = shell.loads.track(shell.unsent.inOrder(() => shell.controller.propose(write)));
  const agreeing = async () =>
    willAsk || (await checking).needsConfirmation ? agreeOn(shell, checking, question) : checking;
  const proposal = await agreeing().catch(shell.report);
  if (!proposal) return restore();
  const { reply, note } = await carryOut(shell, proposal);
  const told = (isAnsweredAside(command) ? reply : undefined) ?? note;
  if (told?.includes('\n'))
    shell.open({ ...textPage(text, (width) => textLines(told).flatMap((one) => wrap(one, width))), isGeneral: true });
  else if (told) shell.notify(told);
}

/** Stays open from one message to the next. More can be typed, and will queue, while a turn runs. */
function Compose(props: ComposeProps): ReactElement {
  const [shell, { settings }] = [useShell(), useInstallation().config];
  const { drafts, sent } = shell.unsent;
  const { key } = props.target;

  function submit(text: string, putBack: (text: string) => void): void {
    const restore = (): void => {
      drafts.set(key, [text, drafts.get(key)].filter(Boolean).join('\n'));
      putBack(text);
    };
    drafts.delete(key);
    if (text.trim() === '') return;
    if (isHalfTyped(text, settings)) {
      shell.notify(t`${text} is not a command. Tab completes it.`, 'warn');
      restore();
      return;
    }
    shell.show(props.paneId);
    shell.unsent
      .whilePending({ sessionKey: key, text, sentAt: Date.now() }, () => send(shell, props, text, restore))
      .catch(shell.report);
  }
  return (
    <Prompt
      label={t`to ${whom({ key, name: shell.monitor.titles.ofKey(key) })}${props.deliver ? t`, and the reply to its chat` : ''}`}
      help={props.deliver ? t`/ for commands` : t`the reply stays here · / for commands`}
      multiLine
      initial={drafts.get(key)}
      history={sent}
      suggest={(typed) => offeredCommands(typed, settings)}
      onChange={(draft) => drafts.set(key, draft)}
      onSubmit={submit}
      onCancel={props.close}
    />
  );
}

/** With no session yet, the first message creates the main one. */
export function openCompose({ shell, session, installation, navigation }: AppScope, deliver = false): void {
  const { key, agentId } = session ?? { key: mainKeyOf(installation), agentId: chosenAgent(installation) };
  const paneId = navigation.paneId === 'queue' ? 'queue' : 'history';
  shell.showInHistory({});
  shell.show(paneId);
  shell.openPrompt((close) => <Compose target={{ key, agentId }} deliver={deliver} paneId={paneId} close={close} />);
}
