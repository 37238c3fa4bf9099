--- `:KernelLens` and its subcommands.
local follow = require('kernel-lens.follow')
local hints = require('kernel-lens.hints')
local profile = require('kernel-lens.profile')
local report = require('kernel-lens.report')
local server = require('kernel-lens.server')
local tuning = require('kernel-lens.tuning')
local view = require('kernel-lens.view')

local M = {}

---@alias kernel_lens.Call vim.api.keyset.create_user_command.command_args

---@class kernel_lens.Targets
---@field setting 'cpu'|'gpu'
---@field language string
---@field current string[]
---@field choices { name: string, description: string }[]
---@field pinned boolean

local MARKER_STYLES = { 'llvm-mca', 'osaca', 'bytes' }
local DEFAULT_TARGET = { name = 'default', description = "your settings', else this machine's" }

---@return vim.lsp.Client?
local function attached_client()
  local client = server.client()
  return client and client.attached_buffers[vim.api.nvim_get_current_buf()] and client or nil
end

---@return lsp.TextDocumentPositionParams
local function cursor()
  return vim.lsp.util.make_position_params(0, assert(server.client()).offset_encoding)
end

---@param name string
---@param method string
---@param draw fun(result: any)
local function open_view(name, method, draw)
  follow.start(name, method, draw)
  server.request(method, cursor(), draw)
end

---@param style string
---@param call kernel_lens.Call
local function set_markers(style, call)
  local place = cursor()
  local range = { start = place.position, ['end'] = place.position }
  if call.range > 0 then
    range.start = { line = call.line1 - 1, character = 0 }
    range['end'] = { line = call.line2, character = 0 }
  end
  local parameters = { textDocument = place.textDocument, range = range, style = style }
  server.request('kernelLens/markers', parameters, function(marked)
    vim.lsp.util.apply_workspace_edit(marked.edit, assert(server.client()).offset_encoding)
    if type(marked.warning) == 'string' then
      vim.notify(marked.warning, vim.log.levels.WARN)
    end
  end)
end

---@param targets kernel_lens.Targets
---@param names string[]
local function set_target(targets, names)
  local picked = names[1] ~= DEFAULT_TARGET.name and names or nil
  if targets.setting == 'gpu' then
    server.pick_gpus(targets.language, picked)
  else
    server.pick_cpu(picked and picked[1])
  end
end

---@param targets kernel_lens.Targets
local function pick_target(targets)
  vim.ui.select(vim.list_extend({ DEFAULT_TARGET }, targets.choices), {
    prompt = ('%s, now %s'):format(targets.setting:upper(), table.concat(targets.current, ', ')),
    format_item = function(choice)
      return ('%-16s %s'):format(choice.name, choice.description)
    end,
  }, function(choice)
    if choice then
      set_target(targets, { choice.name })
    end
  end)
end

---@return string[]
local function target_names()
  local client = attached_client()
  ---@type any
  local method = 'kernelLens/targets'
  local response = client and client:request_sync(method, cursor(), 1000)
  local names = { DEFAULT_TARGET.name }
  for _, choice in ipairs(response and response.result and response.result.choices or {}) do
    table.insert(names, choice.name)
  end
  return names
end

local function install()
  local binary = server.binary()
  if not binary then
    vim.notify('Cannot find kernel-lens. ' .. server.HOW_TO_INSTALL, vim.log.levels.WARN)
    return
  end
  vim.cmd('botright 12new')
  vim.fn.jobstart({ binary, 'doctor', '--install' }, {
    term = true,
    on_exit = function(_, exit_status)
      if exit_status == 0 then
        vim.schedule(server.restart)
      end
    end,
  })
end

---@param command string
---@return fun()
local function run_kernel(command)
  return function()
    local place = { uri = vim.uri_from_bufnr(0), line = vim.fn.line('.') - 1 }
    tuning.run(assert(server.client()), command, place)
  end
end

---@class kernel_lens.Subcommand
---@field run fun(arguments: string[], call: kernel_lens.Call)
---@field needs_file? boolean
---@field complete? fun(typed: string): string[]

---@type table<string, kernel_lens.Subcommand>
local subcommands = {
  report = {
    needs_file = true,
    run = function()
      open_view('report', 'kernelLens/report', report.show)
    end,
  },
  isa = {
    needs_file = true,
    run = function()
      open_view('isa', 'kernelLens/isa', function(isa)
        view.show('isa', vim.split(isa, '\n', { trimempty = true }), 'asm')
      end)
    end,
  },
  ['time-loop'] = {
    needs_file = true,
    run = function()
      local place = cursor()
      local argument = { uri = place.textDocument.uri, line = place.position.line }
      local command = { command = 'kernel-lens.timeLoop', arguments = { argument } }
      -- The server shows the result itself.
      server.request('workspace/executeCommand', command, function() end)
    end,
  },
  mark = {
    needs_file = true,
    complete = function()
      return MARKER_STYLES
    end,
    run = function(arguments, call)
      local style = arguments[1] or MARKER_STYLES[1]
      if vim.list_contains(MARKER_STYLES, style) then
        set_markers(style, call)
      else
        vim.notify('The styles are ' .. table.concat(MARKER_STYLES, ', '), vim.log.levels.WARN)
      end
    end,
  },
  unmark = {
    needs_file = true,
    run = function(_, call)
      set_markers('none', call)
    end,
  },
  target = {
    needs_file = true,
    complete = target_names,
    run = function(names)
      server.request('kernelLens/targets', cursor(), function(targets)
        if targets.pinned then
          local message = 'A kernel-lens.toml or a comment in this file sets "%s". Change it there.'
          vim.notify(message:format(targets.setting), vim.log.levels.WARN)
        elseif #names > 0 then
          set_target(targets, names)
        else
          pick_target(targets)
        end
      end)
    end,
  },
  time = { needs_file = true, run = run_kernel(tuning.TIME) },
  tune = { needs_file = true, run = run_kernel(tuning.TUNE) },
  profile = { needs_file = true, complete = profile.complete, run = profile.load },
  hottest = { needs_file = true, run = profile.hottest },
  hints = { run = hints.toggle },
  install = { run = install },
  restart = { run = server.restart },
  log = {
    run = function()
      vim.cmd.tabnew(vim.fn.fnameescape(vim.lsp.log.get_filename()))
    end,
  },
}

---@return string[]
local function subcommand_names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

---@param call kernel_lens.Call
local function run(call)
  local subcommand = subcommands[call.fargs[1] or 'report']
  if not subcommand then
    vim.notify('The commands are ' .. table.concat(subcommand_names(), ', '), vim.log.levels.WARN)
  elseif subcommand.needs_file and not attached_client() then
    vim.notify('Open a file with a GPU kernel or a loop first.', vim.log.levels.WARN)
  else
    subcommand.run(vim.list_slice(call.fargs, 2), call)
  end
end

---@param typed string
---@param command_line string
---@param position integer
---@return string[]
local function complete(typed, command_line, position)
  local name = command_line:sub(1, position):match('K%a*%s+(%S+)%s')
  local words = name and {} or subcommand_names()
  if name and subcommands[name] and subcommands[name].complete then
    words = subcommands[name].complete(typed)
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, typed)
  end, words)
end

function M.setup()
  vim.api.nvim_create_user_command('KernelLens', run, {
    nargs = '*',
    range = true,
    complete = complete,
    desc = 'Reports, markers and targets of kernel-lens',
  })
end

return M
