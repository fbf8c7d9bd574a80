-- Optional sections, number formats, hashes, URLs, intervals and timestamps without a zone.
-- from number_texts order by n
try_to_number(t, '999')
try_to_number(t, 'S9999999999')
try_to_number(t, 'MI99.999')
try_to_number(t, '9,999')
try_to_number(t, '00000')
try_to_number(t, '.9')
try_to_number(t, 's9d9')
conv(t, 10, 16)
conv(t, 16, 10)
conv(t, 10, -10)
conv(t, 36, 2)
conv(t, 2, -16)
conv(t, 1, 10)
unhex(t)
xxhash64(t)
-- from (select posexplode(array('$1,234.50', '1,234.50', '$12', '$1234.5', '$,5', '$1,23', '$ 1, 234 . 5', '<12>', '<12', '12>', '12-', '-12-', '+12', '12+', '12$', '012', '0,012.30', '1.5,', '1,234,567', '$.', '$0.5', '1.50', '', ' ', '.', '12.', ' -1', '- 1', '1- ', '-0', null)) as (n, t)) order by n
try_to_number(t, '$9,999.99')
try_to_number(t, '9G999D99')
try_to_number(t, '0,000.00')
try_to_number(t, '999PR')
try_to_number(t, '999MI')
try_to_number(t, '999S')
try_to_number(t, 'S999MI')
try_to_number(t, '99$')
try_to_number(t, '099')
try_to_number(t, '990.09')
try_to_number(t, '9.90')
try_to_number(t, '999,099')
try_to_number(t, '9,999,999')
try_to_number(t, '99.')
try_to_number(t, '$.99')
try_to_number(t, '9,,9')
try_to_number(t, '9x')
to_number(t, '999')
to_number(string(n), '99')
-- from texts order by n
xxhash64(t)
xxhash64(repeat(t, 9), n)
xxhash64(binary(t))
is_valid_utf8(t)
is_valid_utf8(substring(hex(t), 1, 2))
is_valid_utf8(unhex(substring(hex(t), 1, 2)))
is_valid_utf8(binary(t))
unhex(hex(t))
t rlike '(.)\\1'
t rlike '^(a|b)\\1*$' -- refused
t rlike '(\\d)-?\\1'
t rlike '([a-z])\\1{2,}'
t rlike '(?i)(k).*\\1' -- refused
t rlike '^([ ,]).*\\1$'
t rlike '(a)?\\1' -- refused
-- from numbers order by n
xxhash64(i)
xxhash64(l, b, j > 0, null)
xxhash64(d)
xxhash64(x)
xxhash64(f)
conv(l, 10, 2)
conv(i, 10, -16)
-- from moments order by n
xxhash64(ts, day)
string(ts + make_interval(1, 2, 3, 4, 5, 6, 7.5))
day + make_interval(0, n)
day - make_interval(0, 1, 0, n)
string(ts - make_interval(0, 0, 0, n))
string(make_interval(0, n, 0, 1) + ts)
day + make_interval(0, 0, 0, 0, n)
string(ts + make_dt_interval(n, 1, 2, 3.25))
string(day + make_dt_interval(n))
day + make_ym_interval(1, n)
extract(hour from ts - other)
extract(minute from ts - other)
extract(second from ts - other)
extract(day from ts - other)
extract(year from make_ym_interval(1, -n))
extract(month from make_ym_interval(1, -n))
extract(year from interval 14 months)
extract(month from interval 14 months)
extract(month from interval 2 years)
extract(hour from interval 30 hours)
extract(hour from day - date '2020-01-01')
extract(year from make_interval(1, n))
extract(month from make_interval(1, -n))
extract(day from make_interval(0, 1, 1, n, 50))
extract(hour from make_interval(0, 1, 1, n, 50))
extract(minute from make_interval(0, 1, 1, 1, 1, -n * 7))
extract(second from make_interval(0, 0, 0, 0, 0, 0, n * 1.5))
make_interval(n) > make_interval(1)
date_format(ts, 'yyyy-MM-dd[ HH:mm[:ss]][.SSS]')
string(cast(ts as timestamp_ntz))
string(to_timestamp_ntz(ts))
string(make_timestamp_ntz(2024, 2, n, 1, 2, 3.5))
unix_micros(cast(ts as timestamp_ntz))
cast(cast(ts as timestamp_ntz) as bigint)
cast(cast(n as timestamp_ntz) as string)
ts > timestamp_ntz '2023-01-31 00:00:00+05:00'
-- from date_texts order by n
string(cast(t as timestamp_ntz))
string(to_timestamp_ntz(t))
string(to_timestamp_ntz(t, 'yyyy-MM-dd HH:mm:ssXXX'))
cast(t as timestamp_ntz) > timestamp '2023-07-04 01:00:00'
timestamp_ntz '2023-07-04 01:00:00' < t
string(try_to_timestamp(t, 'yyyy-MM-dd HH:mm:ss[.SSS]'))
string(try_to_timestamp(t, "yyyy-MM-dd['T'HH:mm[:ss]][XXX]"))
string(try_to_timestamp(t, 'yyyy-MM-dd[ HH:mm:ss[.SSSSSS][XXX]]'))
string(try_to_timestamp(t, 'yyyy[-MM[-dd]]'))
string(try_to_timestamp(t, 'yyyy-MM-dd[ HH:mm'))
string(from_json(to_json(named_struct('a', t)), 'a date').a)
string(from_json(to_json(named_struct('a', t)), 'a timestamp').a)
-- from documents order by n
try_parse_json(t) is null
string(from_json(t, 'a date').a)
string(from_json(t, 'a timestamp').a)
-- from (select posexplode(array('https://ann:pw@shop.example.com:8443/a/b%20c.html?x=1&y=two&x=3#top', 'http://example.com', 'http://example.com/', 'HTTP://Example.COM?y=#', 'example.com/a?y=1', '/a/b?y', '//example.com/a', 'mailto:ann@example.com', 'http://my_host/a', 'http://example.com/a b', 'http://example.com/%zz', 'http://10.1.2.3:80/', 'http://10.1.2.300/', 'http://a.1b/', 'http://1a/', 'http://-a.com/', 'http://a.com./', 'http://a.com:/', 'http://a.com:x/', 'http://a@b@c/', 'file:///tmp/x', 'http://', 'http:', '://a', '1a:b', '', '?y=1', '#f', 'http://a/#b#c', 'http://a/?y=[1]', 'http://a/[1]', 'http://a/?q=a|b', 'http://é.com/é', 'http://a.com:99999999999/', 'a:b#c', 'http://?y=1', 'http://@a/', 'http://a/?ay=1&y=2=3', null)) as (n, t)) order by n
try_parse_url(t, 'HOST')
parse_url(t, 'HOST')
parse_url(t, 'PATH')
parse_url(t, 'QUERY')
parse_url(t, 'QUERY', 'y')
parse_url(t, 'REF')
parse_url(t, 'PROTOCOL')
parse_url(t, 'FILE')
parse_url(t, 'AUTHORITY')
parse_url(t, 'USERINFO')
parse_url(t, 'host')
parse_url(t, 'HOST', 'y')
select approx_count_distinct(t), approx_count_distinct(n), approx_count_distinct(t, 0.01) from texts
select approx_count_distinct(id), approx_count_distinct(id % 300), approx_count_distinct(string(id)) from range(20000)
select approx_count_distinct(id % 1000) from range(20000)
select approx_count_distinct(id) from range(0)
select j, approx_count_distinct(l) filter (where n > 9) from numbers group by j order by j
select parse_url('http://[::1]/', 'HOST') -- refused
select approx_count_distinct(id) from range(2000) -- refused
select timestamp '2024-01-01' + interval '-1 02:03:04.5' day to second > timestamp '2023-12-30 21:56:55'
-- from (select posexplode(array('2023-07-04 01:02:03', '2023-07-04 01:02:03.', '2023-07-04 01:02:03.5', '2023-07-04 01:02:03.1234', '2023-07-04 01:02', '2023-07-04 01:02:', '2023-07-04 01:02:61', '2023-07-04 01', '2023-07-04 ', '2023-07-04', '2023-07-04 24:00:00', '2023-07-04 01:02:03Z', '2023-07-04 01:02:03.120+01:00', '2023-07-04 01:02.5', '2023-07-04Z', '2023-07-04 :02', '2023-07-04:02', '2023-07', '2023-02-30', null)) as (n, t)) order by n
string(try_to_timestamp(t, 'yyyy-MM-dd HH:mm[:ss][.SSS][XXX]'))
string(try_to_timestamp(t, 'yyyy-MM-dd HH:mm:ss[.SSS]XXX'))
string(try_to_timestamp(t, "yyyy-MM-dd HH:mm:ss[.SSS]'Z'"))
string(try_to_timestamp(t, 'yyyy-MM-dd[ HH[:mm[:ss]]]'))
string(try_to_timestamp(t, 'yyyy-MM-dd[ HH][:mm]'))
string(try_to_timestamp(t, 'yyyy-MM-dd HH:mm:ss.[SSS]')) -- refused
string(try_to_timestamp(t, 'yyyy-MM-dd HH:mm:ss[.SSSSSS][.SSS]')) -- refused
string(try_to_timestamp(t, 'yyyy[-MM]-dd')) -- refused
string(try_to_timestamp(t, '[yyyy-MM-dd][dd/MM/yyyy]')) -- refused
string(try_to_timestamp(t, 'yyyy-MM-dd]'))
to_date(t, 'yyyy-MM[-dd][ HH:mm:ss]')
-- from (select posexplode(array('ééa', 'aé👍👍', 'abab', 'a..b', '11-22', 'a\n\n', 'éè', 'zzzz', '', null)) as (n, t)) order by n
t rlike '(.)\\1'
t rlike '(?s)^a(.)\\1+'
t rlike '^(.)\\1*$'
t rlike '([^a])\\1'
t rlike '(a)(b)a\\2'
t rlike '(\\w)(?:\\1\\1|-)'
-- from (select posexplode(array('{"a":{"b":1,"b":2}}', '[{"a":1},{"a":1}]', '[[{"k":1,"k":1}]]', ' 12 ', '12 x', '12x', 'true x', 'truex', '"a" 1', '1e400', '-', '1.', '[1,]', '{"a":"\t"}', 'True', '\f1', '"\\x"', '{"a.b":{"*":1}}', '[1] ', '{}', '/* */ 1', 'Infinity', '"nan"', null)) as (n, t)) where n not in (4, 6, 8) order by n
try_parse_json(t) is not null
select count(try_parse_json(t)) from documents where n < 29
select try_parse_json('12 x') is null -- refused
select string(try_parse_json('1')) -- refused
select approx_count_distinct(x), approx_count_distinct(d), approx_count_distinct(f, 0.2), approx_count_distinct(distinct j), approx_count_distinct(null) from numbers
select n, approx_count_distinct(j) over (order by n rows 3 preceding) from numbers where n < 12 order by n
select approx_count_distinct(id % 500), approx_count_distinct(id % 1100), approx_count_distinct(id % 3000), approx_count_distinct(id, 0.01) from range(9000)
select xxhash64(max(t), count(*)), conv(max(n), 10, 2), try_to_number(string(max(n)), '99'), max(t) rlike '(.)\\1' from texts
