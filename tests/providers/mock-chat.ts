// A scripted chat model, and the reply bodies of each API.

export type Api = 'openai' | 'anthropic' | 'gemini' | 'ollama';

export interface Prompt {
  state: { page?: string };
  questions?: Record<string, { options: Record<string, string> }>;
  blocks?: Record<string, string>;
}

export interface Script {
  /** By question ID prefix: the key of the option to choose, or part of its description. */
  getChoices(prompt: Prompt): Record<string, string>;
  /** By schema title, the reply to a text request. */
  getTexts(prompt: Prompt): Record<string, object>;
}

export const MEASURED_PROBABILITY = 0.9;
export const STATED_PROBABILITY = 0.85;
export const REASON = 'This control leads to what the goal asks for.';
const [INPUT_TOKENS, OUTPUT_TOKENS] = [100, 10];
export const TOKENS_PER_CALL = INPUT_TOKENS + OUTPUT_TOKENS;

interface RequestBody {
  system?: { text: string }[];
  messages: { content: string }[];
  systemInstruction: { parts: { text: string }[] };
  contents: { parts: { text: string }[] }[];
  logprobs?: boolean;
  generationConfig?: { responseLogprobs?: boolean };
}

export function readPrompt(api: Api, body: string): { system: string; user: string } {
  const { system, messages, systemInstruction, contents } = JSON.parse(body) as RequestBody;
  if (api === 'gemini') return { system: systemInstruction.parts[0].text, user: contents[0].parts[0].text };
  return { system: system?.[0].text ?? messages[0].content, user: messages.at(-1)!.content };
}

/** Follows the format that `system` describes, as a model would on a server that ignores the schema. */
function writeReplyText(script: Script, system: string, prompt: Prompt): string {
  if (!prompt.questions) return JSON.stringify(script.getTexts(prompt)[system.match(/"title":"(\w+)"/)![1]]);
  const choices = Object.entries(script.getChoices(prompt));
  const stated = system.includes('"probability"') && { probability: STATED_PROBABILITY, alternatives: [] };
  const answers = Object.entries(prompt.questions).map(([id, { options }]) => {
    const text = choices.find(([prefix]) => id.startsWith(prefix))?.[1] ?? 'no';
    const keys = Object.keys(options);
    const choice = text in options ? text : keys.find((key) => options[key].includes(text));
    return [id, { choice: choice ?? keys[0], ...stated }] as const;
  });
  return JSON.stringify({
    answers: system.includes('"question":"ID"')
      ? answers.map(([question, answer]) => ({ question, ...answer }))
      : Object.fromEntries(answers),
    reason: REASON,
  });
}

/** Returns the reply to the request `body`. Without `hasLogprobs`, a request for log probabilities is ignored. */
export function buildReply(api: Api, script: Script, body: string, hasLogprobs = true): object {
  const { system, user } = readPrompt(api, body);
  const text = writeReplyText(script, system, JSON.parse(user));
  const { logprobs, generationConfig } = JSON.parse(body) as RequestBody;
  const tokens = hasLogprobs && (logprobs ?? generationConfig?.responseLogprobs) ? text.match(/\w+|\W+/g) : null;
  const logprob = Math.log(MEASURED_PROBABILITY);
  const tokenLogprobs = tokens?.map((token) => ({ token, logprob, top_logprobs: [{ token, logprob }] }));
  const candidates = tokens?.map((token) => ({ token, logProbability: logprob }));
  return {
    openai: {
      choices: [{ finish_reason: 'stop', message: { content: text }, logprobs: { content: tokenLogprobs } }],
      usage: { prompt_tokens: INPUT_TOKENS, completion_tokens: OUTPUT_TOKENS },
    },
    anthropic: {
      content: [
        { type: 'thinking', thinking: '{}' },
        { type: 'text', text },
      ],
      stop_reason: 'end_turn',
      usage: { input_tokens: INPUT_TOKENS - 60, cache_read_input_tokens: 60, output_tokens: OUTPUT_TOKENS },
    },
    gemini: {
      candidates: [
        {
          content: { parts: [{ text: '{}', thought: true }, { text }] },
          finishReason: 'STOP',
          logprobsResult: {
            chosenCandidates: candidates,
            topCandidates: candidates?.map((candidate) => ({ candidates: [candidate] })),
          },
        },
      ],
      usageMetadata: { promptTokenCount: INPUT_TOKENS, candidatesTokenCount: OUTPUT_TOKENS - 4, thoughtsTokenCount: 4 },
    },
    ollama: {
      message: { content: text },
      done_reason: 'stop',
      prompt_eval_count: INPUT_TOKENS,
      eval_count: OUTPUT_TOKENS,
      logprobs: tokenLogprobs,
    },
  }[api];
}
