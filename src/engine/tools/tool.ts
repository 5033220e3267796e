import * as z from 'zod';
import english from 'zod/v4/locales/en.js';
import type { ToolSpec } from '../../llm/provider.ts';
import { BadInput } from '../../model/errors.ts';
import type { Item } from '../../model/inbox.ts';
import type { Block } from '../../model/message.ts';
import type { Dispatcher } from '../queue/dispatcher.ts';
import type { Run } from '../turn/run.ts';

/** The turn that a tool is called in. */
export interface Caller {
  run: Run;
  engine: Dispatcher;
  /** The latest message that the turn answers. */
  item: Item;
  signal: AbortSignal;
}

export interface Tool {
  spec: ToolSpec;
  /** What it throws, the model is told. */
  run(input: unknown, caller: Caller): Promise<string | Block[]>;
}

/** One schema both tells the model what to pass and checks what it passed. */
export function defineTool<Input>(
  name: string,
  description: string,
  schema: z.ZodType<Input>,
  run: (input: Input, caller: Caller) => ReturnType<Tool['run']>,
): Tool {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: 'input' });
  return {
    spec: { name, description, parameters: { ...parameters, type: 'object' } },
    run(input, caller) {
      const parsed = schema.safeParse(input, { error: english().localeError });
      if (parsed.success) return run(parsed.data, caller);
      throw new BadInput('bad-arguments', `Bad arguments for ${name}:`, z.prettifyError(parsed.error));
    },
  };
}
