import type { ToolSpec } from '../../llm/provider.ts';
import { asFailure, NotFound } from '../../model/errors.ts';
import { inEnglish } from '../../model/language.ts';
import { type Block, blocksOf, type Message, textBlock } from '../../model/message.ts';
import { resultMessage } from '../turn/stored.ts';
import { sessionsHistory, sessionsList, sessionsSend, sessionsSpawn } from './session-tools.ts';
import type { Caller, Tool } from './tool.ts';
import { memoryWrite, read } from './workspace-tools.ts';

const TOOLS: readonly Tool[] = [read, memoryWrite, sessionsList, sessionsHistory, sessionsSend, sessionsSpawn];

export const TOOL_SPECS: readonly ToolSpec[] = TOOLS.map(({ spec }) => spec);

/** Never throws: a failure is a result too, which the model can act on. */
export async function runTool(call: Block, caller: Caller): Promise<Message> {
  const { files } = caller.run;
  try {
    const tool = TOOLS.find(({ spec }) => spec.name === call.name);
    if (!tool) {
      throw new NotFound(
        'no-such-tool',
        `There is no tool "${call.name}".`,
        `There are: ${TOOL_SPECS.map(({ name }) => name).join(', ')}.`,
      );
    }
    const content = blocksOf(await tool.run(call.arguments, caller));
    files.log('tool.called', caller.item, { tool: call.name });
    return resultMessage(call, content, false, files.now());
  } catch (error) {
    const { code, message, hint } = asFailure(error);
    files.log('tool.failed', caller.item, { level: 'warn', tool: call.name, code });
    return resultMessage(
      call,
      [textBlock(inEnglish(code === 'unexpected' ? message : `${message} ${hint}`))],
      true,
      files.now(),
    );
  }
}
