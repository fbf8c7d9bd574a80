-- from texts order by n
t rlike '^[a-z]+$'
t rlike '^.*$'
t rlike '(?s)^.+$'
t rlike '\\s'
t rlike '\\S\\z'
t rlike 'e\\Z'
t rlike '\\r$'
t rlike '^[^\\n]+$'
t rlike '^[^\\n]*$'
t rlike '(?i)k{3}'
t rlike '(?i)STRASSE|i{2}'
t rlike '(?i:a)BC'
t rlike '\\bok\\b'
t rlike '\\bStra\\b'
t rlike '\\b\\w+\\b'
t rlike 'a\\B'
t rlike '^\\p{Alpha}+$'
t rlike '\\p{Lu}\\p{Ll}'
t rlike '\\P{ASCII}'
t rlike '[^\\p{L}\\s]'
t rlike '\\p{IsGreek}'
t rlike '\\p{Punct}'
t rlike '[[:alpha:]]'
t rlike '^[a-z&&[^b]]+$'
t rlike '[]a]'
t rlike '[\\w-.]{5}'
t rlike '[a-]'
t rlike '\\Q.b.\\E'
t rlike '\\h'
t rlike '\\v'
t rlike '\\x{1F44D}'
t rlike '\\u00df|\\011|\\cJ'
t rlike '^(?=.*a)(?=.*c).{3,}$'
t rlike '^(?!a)'
t rlike '^(?!.*,,).*,'
t rlike '(?<!a),'
t rlike 'a(?!b)'
t rlike 'a(?=b|,)'
t rlike '^((?!b).)*$' -- refused
t rlike '^(\\w+(\\.|$))+$'
t rlike '^a|d$'
t rlike ''
t not rlike 'a{2}'
t rlike '(?<x>a)b'
t rlike '(?m)^b'
t rlike '(?m)a$'
t rlike '(a)\\1'
t rlike 'a++' -- refused
t rlike '(?x) a b' -- refused
t rlike t -- refused
t rlike '['
t rlike 'a{'
t rlike '*a'
regexp(t, 'a')
regexp_extract(t, '(\\w+)$')
regexp_extract(t, '\\w+$', 0)
regexp_extract(t, '(\\s*)$', 1)
regexp_extract(t, '^(\\S+)\\s+(.*)$', 2)
regexp_extract(t, '(a)|(b)', 2)
regexp_extract(t, '(a|ab)(c|bcd)?', 0)
regexp_extract(t, '(.*?),', 1)
regexp_extract(t, '(?<=,)[^,]+', 0)
regexp_extract(t, '(\\w)(?=\\.)', 1)
regexp_extract(t, '(\\w\\.)+', 1)
regexp_extract(t, '(^a|d$)', 1)
regexp_extract(t, 'a')
regexp_extract(t, '\\b(\\w)', 1)
regexp_substr(t, 'b*')
regexp_substr(t, '[a-c]+')
regexp_extract_all(t, '(\\w)(,)?', 2)
regexp_extract_all(t, '\\w+', 0)
regexp_extract_all(t, '^(a)')
regexp_extract_all(t, '(\\w)$')
regexp_extract_all(t, '\\b(\\w)')
regexp_extract_all(t, '(a*)') -- refused
regexp_count(t, 'a')
regexp_count(t, '\\s+')
regexp_instr(t, 'b|ok')
regexp_instr(t, 'd$')
regexp_replace(t, '^\\s+|\\s+$', '')
regexp_replace(t, '\\s*', '')
regexp_replace(t, '^a*', 'X')
regexp_replace(t, '^a', '')
regexp_replace(t, '[a-z]$', '#')
regexp_replace(t, '(\\w)(\\w)', '$2$1')
regexp_replace(t, '(a)|b', '[$1$0]')
regexp_replace(t, 'a', '\\$\\\\')
regexp_replace(t, '(a)', '\\1')
regexp_replace(t, '(a)', '$10')
regexp_replace(t, '.', '*')
regexp_replace(t, '[^\\p{L}]', '')
regexp_replace(t, '\\ba', '-')
regexp_replace(t, '(|a)', '')
regexp_replace(t, 'b*', 'X') -- refused
regexp_replace(t, 'a', null) -- refused
split(t, ',')
split(t, '')
split(t, '\\.')
split(t, '.')
split(t, '\\s+')
split(t, '[,.]', 2)
split(t, ',', 3)
split(t, ',', 1)
split(t, ',', 0)
split(t, '(a)')
split(t, ' ')[1]
split(t, '|') -- refused
split(t, '\\s*,\\s*')
t rlike '[^\\W_]+?[\\s,]$'
t rlike '(?m)^[a-z]+$'
regexp_extract(t, '\\P{L}a*?$', 0)
t rlike '(?:^\\d*?\\P{L}*){2}$' -- refused
split(t, '$\\n+?') -- refused
t rlike '\\R'
split(t, '\\R')
regexp_replace(t, '[^0-9]*', '')
regexp_replace(t, 'c?\\A|\\P{L}{2}', '') -- refused
