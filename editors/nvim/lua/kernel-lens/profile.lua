--- Loading a profile, and listing its hottest lines.
local server = require('kernel-lens.server')

local M = {}

---@class kernel_lens.HotLine
---@field uri string
---@field line integer
---@field summary string
---@field text string

--- With no file, the profile is unloaded.
---@param arguments string[]
function M.load(arguments)
  local name = table.concat(arguments, ' ')
  local path = name ~= '' and vim.fs.abspath(vim.fs.normalize(name)) or nil
  if path and vim.fn.filereadable(path) == 0 then
    vim.notify('Cannot read ' .. path, vim.log.levels.WARN)
  else
    server.pick_profile(path)
  end
end

---@param typed string
---@return string[]
function M.complete(typed)
  return vim.fn.getcompletion(typed, 'file')
end

--- Fills the quickfix list.
function M.hottest()
  local parameters = { textDocument = vim.lsp.util.make_text_document_params() }
  ---@param lines kernel_lens.HotLine[]
  server.request('kernelLens/hottest', parameters, function(lines)
    local items = vim.tbl_map(function(hot)
      local text = hot.summary .. '  ' .. hot.text
      return { filename = vim.uri_to_fname(hot.uri), lnum = hot.line + 1, text = text }
    end, lines)
    vim.fn.setqflist({}, ' ', { title = 'Hottest lines', items = items })
    vim.cmd('botright copen')
  end)
end

return M
